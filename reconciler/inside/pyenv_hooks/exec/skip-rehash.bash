# After `pip install`, pyenv rewrites its shims, and fails the command if they are read-only.
# In the sandbox, pip installs under HOME or in a virtual environment, where programs need no shim.
if [[ ! -w $PYENV_ROOT/shims && " $* " == *install\ * ]]; then
  pyenv-rehash() { :; }
  export -f pyenv-rehash
fi
