from bench.signature import SEARCHES, count_nodes


def test_the_engine_searches_the_nodes_that_it_did():
    """A refactoring leaves them alone. A change of strength passes an SPRT, and renews them."""
    assert {name: count_nodes(name) for name in SEARCHES} == {
        "pattern network": 284087,
        "and sooner wins": 899731,
        "line counts": 268170,
        "full width": 838221,
    }
