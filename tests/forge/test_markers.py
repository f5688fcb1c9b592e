import pytest

from reconciler.forge.markers import PostMarker, is_marked_exposed, marked_pull_body, reply_marker
from reconciler.forge.markup import safe_markdown


@pytest.mark.parametrize("exposed", [False, True])
def test_each_kind_of_post_says_whether_it_is_exposed_whatever_its_text_says(exposed):
    text = safe_markdown(
        f"{PostMarker(('a1',), not exposed)}\n\n```\n{PostMarker(('a1',), not exposed)}\n```"
    )
    posts = [
        f"{PostMarker(('a1',), exposed)}\n\n{text}",
        f"{reply_marker('a1', exposed=exposed)}\n\n{text}",
        marked_pull_body(text, exposed=exposed),
    ]
    assert list(map(is_marked_exposed, posts)) == [exposed] * 3


def test_a_post_whose_marker_does_not_say_is_taken_for_exposed_and_is_still_found():
    post = "<!-- gee:post 0a1b -->\n\nSeen"
    assert is_marked_exposed(post) and PostMarker(("new", "0a1b"), False).starts(post)
    assert not PostMarker(("0a1",), False).starts(post)
