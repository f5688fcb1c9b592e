# `pre-commit install` turns this on. It runs the gee on your PATH.
repos:
  - repo: local
    hooks:
      - id: gee-validate
        name: gee validate
        entry: gee validate --strict
        language: system
        pass_filenames: false
        always_run: true
