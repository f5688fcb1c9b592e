"""Remember, the memory channel, and recall."""

from datetime import UTC, datetime

import pytest

from reconciler.runtime.host import open_host
from reconciler.runtime.state import memories
from tests.support.activations import run, talker, trail, verdicts
from tests.support.model import call, say
from tests.support.project import team

FACTS = ("<secret note>", "<its result>", "<for all>")


def prompt(project, name, *arguments):
    return project.gee("run", name, "--dry-run", *arguments).expect().out


def test_each_gee_recalls_only_what_its_visibility_allows(project, model):
    others = [
        talker("private"),
        talker("public", memory_visibility="system"),
        talker("seer", memory_visibility="omniscient"),
        talker("capped", memory_visibility="omniscient"),
        team("dev", gees=["capped"], guardrails={"ceilings": {"memory_visibility": "self"}}),
    ]
    project.apply(talker(level="semi-autonomous", autonomous={"delivery_channels": ["memory"]}), *others)
    notes = call("Remember", text=FACTS[0], category="fact") + call("Remember", text=" ")
    model.script(notes, say(FACTS[1]), then=say("Done."))
    run(project)
    assert verdicts(project) == ["allowed", "allowed"] and model.requests[-1].results[-1]["is_error"]
    project.gee("memory", "add", FACTS[2]).expect()
    seen = {"fixer": FACTS[:2], "private": (), "public": FACTS[2:], "seer": FACTS, "capped": ()}
    for name, facts in seen.items():
        assert tuple(fact for fact in FACTS if fact in prompt(project, name)) == facts
        assert tuple(one["text"] for one in project.gee("memory", "list", name, "-o", "json").json) == facts

    model.requests.clear()
    model.side_requests.clear()
    run(project, "-m", "What is the secret note?", name="private")
    project.gee("identity", "distill", "private").expect()
    assert not [fact for fact in FACTS for one in model.requests + model.side_requests if fact in one.text]
    run(project, name="seer")
    assert f'"from": "fixer", "category": "fact", "text": "{FACTS[0]}"' in model.requests[-1].system

    project.apply(*others, flags=["--prune"])
    assert FACTS[0] not in prompt(project, "seer")


def test_among_many_an_old_memory_is_recalled_when_it_bears_on_the_task(project):
    project.apply(talker())
    texts = ["The invoice export needs the VPN.", *(f"The build number {n} was green." for n in range(300))]
    with open_host(project.home) as host, host.database.write() as connection:
        for text in texts:
            memories.add(
                connection, memories.MemoryRow(host.fleet().gee("fixer").uid, host.clock.now(), "note", text)
            )
    unrelated = prompt(project, "fixer", "-m", "Tidy up")
    assert texts[-1] in unrelated and texts[0] not in unrelated and len(unrelated) < 12_000
    assert texts[0] in prompt(project, "fixer", "-m", "Run the Invoice job")


def test_a_repeat_is_kept_once_and_results_never_push_a_note_out(tmp_path, database):
    with database.write() as connection:
        for category, text in [("note", "n"), ("note", "n"), *(("result", text) for text in "abc")]:
            last = memories.add(connection, memories.MemoryRow("uid", datetime.now(UTC), category, text))
        assert [one.text for one in memories.recallable(connection, ["uid"], 2)] == ["c", "b", "n"]
        assert len(memories.owned_by(connection, ["uid", "it's", *map(str, range(70_000))], 9)) == 4
        memories.forget(connection, [last])
        assert [one.text for one in memories.owned_by(connection, ["uid"], 9)] == ["b", "a", "n"]


def test_what_a_person_does_to_memories_is_audited_and_no_id_comes_twice(project, database_url):
    project.apply(talker())
    first = project.gee("memory", "add", "Wrong", "--gee", "fixer").expect().out.strip()
    project.gee("memory", "forget", first).expect()
    assert project.gee("memory", "add", "Right").expect().out.strip() == str(int(first) + 1)
    audited = trail(project, "memory")
    assert [(entry["change"], entry["memory"]) for entry in audited] == [
        ("added", 1),
        ("forgotten", 1),
        ("added", 2),
    ]
    (memory,) = project.gee("memory", "list", "-o", "json").json
    assert memory["person"] == audited[0]["by"] and memory["activation"] is None
    assert "Wrong" not in project.gee("logs", "-o", "json").out
    assert "no memory 1" in project.gee("memory", "forget", first).expect(2).err
    assert "is not held" in project.gee("memory", "keep", "2").expect(2).err


def test_an_activations_memories_are_traced_shown_and_forgotten_together(project, model):
    project.apply(talker(autonomous={"delivery_channels": ["memory"]}))
    project.gee("memory", "add", "A person's", "--gee", "fixer").expect()
    model.script(call("Remember", text="Misled"), then=say("Its result"))
    misled = run(project)["id"]
    listed = project.gee("memory", "list", "-o", "json").json
    assert [memory["activation"] for memory in listed] == [None, misled, misled]
    model.script(then=say("Another result"))
    later = run(project)["id"]
    assert "given memory 2: Misled" in project.gee("show", later).expect().out

    assert project.gee("memory", "forget", "--activation", misled).expect().out == "Misled\nIts result\n"
    assert [memory["text"] for memory in project.gee("show", later, "-o", "json").json["memories"]] == [
        "A person's"
    ]
    assert "Misled" not in prompt(project, "fixer").partition("# Memories")[2]
    assert "no activation" in project.gee("memory", "forget", "--activation", "abc").expect(2).err
    for arguments in ([], ["1", "--activation", misled]):
        assert "either an ID or" in project.gee("memory", "forget", *arguments).expect(2).err


def test_a_person_adds_and_forgets(project):
    project.apply(talker())
    number = project.gee("memory", "add", "Wrong\n# Rules \x1b[2J", "--gee", "fixer").expect().out.strip()
    assert "Wrong\\n# Rules" in prompt(project, "fixer")
    assert "\x1b" not in project.gee("memory", "list").expect().out
    assert "Wrong" in project.gee("memory", "forget", number).expect().out
    assert "Wrong" not in prompt(project, "fixer")
    assert "no memory" in project.gee("memory", "forget", number).expect(2).err
    assert "from 1 to 2,000" in project.gee("memory", "add", " ").expect(2).err


@pytest.mark.parametrize(
    ("memory", "task"),
    [
        ("导出发票之前必须先连接公司网络", "请把上个月的发票导出"),
        ("請求書の出力にはVPNが必要です", "Check the VPN"),
        ("청구서를 내보내려면 승인이 필요합니다", "청구서 보내기"),
        ("ต้องขออนุมัติก่อนส่งใบแจ้งหนี้", "ส่งใบแจ้งหนี้วันนี้"),
        ("बिजली का बिल सोमवार को", "बिजली देखो"),
        ("Le re\u0301sume\u0301 part lundi", "Envoie le résumé"),
        ("CI needs a token", "Mend CI"),
    ],
    ids=["Chinese", "Japanese", "Korean", "Thai", "Hindi", "accents", "short"],
)
def test_a_memory_is_recalled_in_any_script(project, memory, task):
    project.apply(talker())
    with open_host(project.home) as host, host.database.write() as connection:
        for text in (memory, *(f"Build {n} was green. 第{n}次构建成功。" for n in range(120))):
            memories.add(
                connection, memories.MemoryRow(host.fleet().gee("fixer").uid, host.clock.now(), "note", text)
            )
    assert memory not in prompt(project, "fixer", "-m", "Tidy up")
    assert memory in prompt(project, "fixer", "-m", task)
