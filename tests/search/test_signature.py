from bench.signature import SEARCHES, count_nodes


def test_the_engine_searches_the_nodes_that_it_did():
    """A refactoring leaves them alone. A change of strength passes an SPRT, and renews them."""
    assert {name: count_nodes(name) for name in SEARCHES} == {
        "pattern network": 328814,
        "and sooner wins": 1680538,
        "line counts": 311461,
        "full width": 838221,
    }
