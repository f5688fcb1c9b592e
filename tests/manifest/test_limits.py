import pytest

from reconciler.manifest import limits
from tests.support.findings import declared_spec, manifest, the_error
from tests.support.project import gee, resource

MIB = 2**20


def test_a_file_may_have_4_mib_and_no_more(project):
    text = manifest().encode() + b"#"
    project.write("manifests/fleet.yaml", text.ljust(4 * MIB, b"x"))
    project.gee("validate").expect(0)
    project.write("manifests/fleet.yaml", text.ljust(4 * MIB + 1, b"x"))
    assert "fleet.yaml is larger than 4 MiB" in the_error(project)


def test_an_include_may_not_be_larger(project):
    project.write("manifests/big.md", b"x" * (4 * MIB + 1))
    assert "big.md is larger than 4 MiB" in the_error(project, manifest("mission: {file: big.md}"))


def test_values_may_nest_64_deep_and_no_more(project):
    def nested(depth):
        lists = depth - 3  # the document, its spec, and settings
        return manifest("settings: {a: " + "[" * lists + "]" * lists + "}")

    assert declared_spec(project, nested(64))["settings"]
    assert "nested more than 64 deep" in the_error(project, nested(65))


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
STACKED = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(70))
BOMBS = {
    "one long string, many times": (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 90_000}]", "more than 512 MiB"),
    "a list of one long string, many times": (f"a: &a [{'x' * 100_000}]\nb: [{'*a,' * 9000}]", "512 MiB"),
    "a cycle": ("a: &a [*a]", "refers to the value that contains it"),
    "brackets": ("[" * 60_000, "nested more than 64 deep"),
    "aliases of aliases": (LAUGHS, "past 100,000 values"),
    "nesting by alias": (STACKED, "nested more than 64 deep"),
    "many values": (f"a: [{'1,' * 100_000}]", "more than 100,000 values"),
    "replicas": (manifest("replicas: 1000000000"), "more than 50,000 resources"),
    "a long number": (manifest(f"replicas: {'9' * 5000}"), "too long"),
    "a long number in settings": (manifest(f"settings: {{a: {'9' * 5000}}}"), "too long"),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_what_would_blow_up_is_refused_while_reading(project, bomb):
    text, message = BOMBS[bomb]
    assert message in the_error(project, text)


def test_replicas_count_together(project):
    error = the_error(project, gee("a", replicas=30_000), gee("b", replicas=30_000))
    assert "more than 50,000 resources" in error


@pytest.mark.parametrize(
    "documents",
    [
        [gee(f"g{n}", mission={"file": "long.md"}) for n in range(12)],
        [gee("g", replicas=12, mission={"file": "long.md"})],
        [resource("GeeTemplate", "t", mission={"file": "long.md"})]
        + [gee(f"g{n}", extends=["t"]) for n in range(12)],
    ],
    ids=["includes", "replicas", "templates"],
)
def test_the_fleets_size_counts_every_copy(project, monkeypatch, documents):
    monkeypatch.setattr(limits, "MAX_FLEET_BYTES", MIB)
    project.write("manifests/long.md", "x" * 100_000)
    assert "the fleet expands to more than 1 MiB" in the_error(project, *documents)


@pytest.mark.parametrize("order", [1, -1])
def test_a_long_chain_of_templates_is_refused_whatever_their_names(project, order):
    names = [f"t{n:03}" for n in range(70)][::order]
    chain = [resource("GeeTemplate", name, extends=names[n + 1 : n + 2]) for n, name in enumerate(names)]
    project.declare(*chain)
    assert "templates are nested more than 64 deep" in project.gee("validate").expect(2).err
