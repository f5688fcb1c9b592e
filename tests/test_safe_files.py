import os

from reconciler.safe_files import remove_tree


def test_a_tree_of_any_depth_is_removed_and_no_link_is_followed(tmp_path, monkeypatch):
    kept, root = tmp_path / "kept", tmp_path / "root"
    kept.mkdir()
    (kept / "file").touch()
    root.mkdir()
    monkeypatch.chdir(root)
    for _ in range(1100):
        os.mkdir("nested")
        os.symlink(kept, "link")
        os.chmod(".", 0o500)
        os.chdir("nested")
    os.chdir(tmp_path)
    remove_tree(root)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "kept"]
