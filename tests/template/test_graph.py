from heat_like.template.graph import components, find_cycles


def test_each_name_comes_after_what_it_needs():
    assert list(components({"roof": ["wall", "gone"], "wall": ["floor"], "floor": []})) == [
        ["floor"],
        ["wall"],
        ["roof"],
    ]


def test_every_cycle_is_found_and_bystanders_are_not_named():
    needs = {"x": ["a"], "a": ["b"], "b": ["a", "c"], "c": ["a"], "me": ["me"], "free": []}
    assert list(map(str, find_cycles(needs))) == ["a -> b -> a (and c)", "me -> me"]


def test_a_long_chain_needs_no_recursion():
    assert list(find_cycles({str(n): [str(n + 1)] for n in range(50_000)})) == []
