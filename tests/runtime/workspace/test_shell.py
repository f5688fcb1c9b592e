import sys
import threading

SERVER = "python3 -m http.server 8123 --bind 127.0.0.1"
FETCH = "exec 3<>/dev/tcp/127.0.0.1/8123; printf 'GET /app.py HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"


def test_a_repos_tests_run_with_the_hosts_toolchain(bench):
    bench.upstream.commit(
        {"test_app.py": "from app import ANSWER\n\ndef test_it():\n    assert ANSWER == 42\n"}
    )
    bench.environ["PATH"] = f"{sys.prefix}/bin:{bench.environ['PATH']}"
    with bench.open() as hands:
        test = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
        assert "1 failed" in hands.error("Bash", command=test)
        hands.ok("Edit", file_path="app.py", old_string="41", new_string="40 + 2")
        assert "1 passed" in hands.sh(test)
        assert hands.workspace.changed_files() == {f"{hands.workspace.start}/app.py"}


def test_a_server_from_one_call_answers_the_next(shared):
    assert "free" in shared.ok("CheckPort", port=8123)
    job = shared.ok("Bash", command=SERVER, run_in_background=True).split()[-1]
    shared.ok("WaitForPort", port=8123)
    assert "ANSWER = 41" in shared.sh(FETCH)
    assert "GET /app.py" in shared.ok("JobOutput", job_id=job, tail=1)
    assert f"{job}  running  {SERVER}" in shared.ok("JobList")
    shared.ok("KillPort", port=8123)
    assert "Nothing listened" in shared.error("WaitForPort", port=8123, timeout=1)
    assert "no process" in shared.error("KillPort", port=8123)
    assert "no job 'nope'" in shared.error("JobOutput", job_id="nope")


def test_a_command_left_in_the_background_does_not_hold_up_the_call(shared):
    pid = shared.sh("sleep 600 & echo $!")
    shared.sh(f"kill {pid}")


def test_a_timeout_keeps_the_output_and_ends_the_children(shared):
    said = shared.error(
        "Bash", command="exec 9>/tmp/held; flock 9; echo begun; sleep 600 & wait", timeout=500
    )
    assert said == "begun\n[stopped after 0.5 s]"
    shared.sh("flock -w 20 /tmp/held true")


def test_failure_gives_both_streams_and_the_status(shared):
    assert shared.error("Bash", command="echo out; echo err >&2; cat; exit 3") == "out\nerr\n[exit 3]"


def test_output_is_bounded_and_keeps_both_ends(shared):
    text = shared.sh("seq 1000000")
    assert len(text) <= 30_000
    assert text.startswith("1\n2\n")
    assert text.endswith("\n1000000")
    assert "[about 6,85" in text


def test_the_working_directory_lasts_even_across_an_approval(bench):
    with bench.open() as hands:
        hands.error("Bash", command="cd ci; exit 1")
        assert "staging" in hands.ok("Read", file_path="deploy.yml")
    with bench.open({"resume": True}) as hands:
        assert hands.ask("preview", "Bash", command="pwd") == f"# in {hands.workspace.start}/ci\npwd"
        hands.ok("Git", command="rm -r ci", path="..")
        assert "nothing was run" in hands.error("Bash", command="touch here")
        assert hands.sh("pwd") == str(hands.workspace.start)


def test_the_activations_deadline_caps_a_command(bench):
    with bench.open({"time_left": lambda: 0.1}, repos=[]) as hands:
        assert "stopped after 0.1 s" in hands.error("Bash", command="sleep 600")


def test_the_sandbox_comes_back_after_a_command_kills_it(shared):
    shared.sh("kill $PPID")
    assert "sandbox stopped" in shared.error("Bash", command="kill -9 $PPID")
    assert shared.sh("cat app.py") == "ANSWER = 41"


def test_closing_from_another_thread_ends_a_running_call(hands):
    def cancel():
        hands.sh("until [ -e begun ]; do sleep 0.01; done")
        hands.workspace.close()

    canceller = threading.Thread(target=cancel)
    canceller.start()
    hands.error("Bash", command="touch begun; sleep 600")
    canceller.join()
    assert "closed" in hands.error("Bash", command="true")


def test_a_long_lived_process_talks_in_lines(shared):
    script = 'echo oops >&2; while read line; do [ $line = bye ] && exit; echo "$WORD $line"; done'
    process = shared.workspace.spawn(["sh", "-c", script], {"WORD": "got"})
    assert process.read_line(timeout=0.01) is None
    process.send("é\n")
    assert process.read_line(timeout=20) == "got é\n"
    assert process.errors() == "oops\n"
    process.send("bye\n")
    assert [process.read_line(timeout=20), process.read_line(timeout=20)] == ["", ""]
    process.close()


def test_a_search_for_processes_by_their_words_does_not_find_the_shell(shared):
    assert shared.sh("cat /proc/$$/{cmdline,environ} | grep -ac some-server; echo $#") == "0\n0"


def test_a_command_runs_exactly_as_given_or_not_at_all(shared):
    assert shared.sh(f"wc -c <<'END'\n{'$' * 200_000}\nEND\n") == "200001"
    assert "NUL" in shared.error("Bash", command="ec\0ho hidden")


def test_traps_and_shell_options_lose_neither_the_folder_nor_the_status(shared):
    home = shared.workspace.cwd
    shared.sh("mkdir -p trapped")
    said = shared.error("Bash", command="trap 'echo ended with $?' EXIT; set -C; cd trapped; (exit 7)")
    assert said == f"ended with 7\n[exit 7]\n[working directory: {home}/trapped]"
    assert shared.sh("set -eux; cd ..") == f"++ cd ..\n[working directory: {home}]"
