import json

import pytest
import yaml

from tests.support import hot

TEMPLATE = hot("""
    description: A shop
    parameters:
      town: {type: string, default: Ghent}
      fail: {type: boolean, default: false}
    resources:
      token: {type: OS::Heat::RandomString}
      inner: {type: parts/inner.yaml, depends_on: token, properties: {town: {get_param: town}, fail: {get_param: fail}}}
    outputs:
      town: {description: Where, value: {get_attr: [inner, town]}}
      broken: {value: {str_split: [',', {get_attr: [inner, town]}, 5]}}
""")
INNER = hot("""
    parameters: {town: {type: string}, fail: {type: boolean}}
    resources:
      sign: {type: OS::Heat::TestResource, properties: {value: {get_param: town}, fail: {get_param: fail}}}
    outputs: {town: {value: {get_attr: [sign, output]}}}
""")


@pytest.fixture
def stack(cli, write):
    write("t.yaml", TEMPLATE)
    write("parts/inner.yaml", INNER)
    return lambda line: cli("stack", *line.split())


@pytest.fixture
def shop(stack):
    assert stack("create shop -t t.yaml --tags a,b").status == 0
    return stack


def test_create_prints_progress_apart_from_its_result(stack):
    result = stack("create shop -t t.yaml --wait -f json")
    assert json.loads(result.out)["stack_status"] == "CREATE_COMPLETE"
    assert result.err.splitlines()[-1].endswith("[shop]: CREATE_COMPLETE  Stack CREATE completed successfully")
    assert "[shop.token]: CREATE_IN_PROGRESS" in result.err
    assert "\x1b" not in result.err


def test_a_failure_leads_with_its_innermost_cause(stack):
    result = stack("create shop -t t.yaml --parameter fail=true")
    assert (result.status, result.out) == (1, "")
    assert result.err.splitlines()[-2:] == [
        "error: Resource CREATE failed: Test resource failed sign"
        " (in resources.inner.resources.sign, at parts/inner.yaml:4)",
        "The stack shop is CREATE_FAILED.",
    ]


def test_a_failure_does_not_wait_for_an_endless_step(stack, write, monkeypatch):
    monkeypatch.setattr("heat_like.cli.stack.outcome.SECONDS_AFTER_A_FAILURE", 0)
    text = hot("""
        resources:
          endless: {type: OS::Heat::TestResource, properties: {action_wait_secs: {create: -1}}}
          bad: {type: OS::Heat::TestResource, properties: {fail: true}}
    """)
    result = stack(f"create s -t {write('slow.yaml', text)}")
    assert (result.status, "still in flight" in result.err) == (1, True)
    assert stack("delete s").status == 0


def test_a_rollback_is_a_failure(shop):
    result = shop("update shop --existing --parameter fail=true --rollback enabled")
    assert (result.status, result.err.splitlines()[-1]) == (1, "The stack shop is ROLLBACK_COMPLETE.")


def test_update_existing_needs_no_files_and_can_clear_a_parameter(shop, tmp_path):
    (tmp_path / "parts/inner.yaml").unlink()
    for flags, expected in (("--parameter town=Lille", "Lille"), ("", "Lille"), ("--clear-parameter town", "Ghent")):
        assert shop(f"update shop --existing {flags}").status == 0
        assert shop("output show shop town -f value -c output_value").out == f"{expected}\n"


def test_dry_run_changes_nothing(shop):
    planned = json.loads(shop("update shop -t t.yaml --parameter town=Lille --dry-run --show-nested -f json").out)
    assert [item["resource_name"] for item in planned["updated"]] == ["inner", "inner/sign"]
    assert len(json.loads(shop("create other -t t.yaml --dry-run -f json").out)["added"]) == 3
    assert shop("list -f value -c stack_name -c stack_status").out == "shop CREATE_COMPLETE\n"


def test_delete_goes_on_past_an_unknown_stack(shop):
    result = shop("delete shpo shop")
    assert (result.status, result.err.splitlines()[0]) == (
        1,
        'error: The Stack (shpo) could not be found. Did you mean "shop"?',
    )
    assert shop("list").out == ""
    assert shop("list --deleted -f value -c stack_status").out == "DELETE_COMPLETE\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("list -f value -c stack_name", "zoo\nshop\n"),
        ("list -f value -c stack_name --sort stack_name --limit 1", "shop\n"),
        ("list -f value -c stack_name --tags a --tag-mode not", "zoo\n"),
        ("list -f csv -c stack_name --property name=shop", '"Stack Name"\n"shop"\n'),
        ("show shop -f shell -c description --prefix x_", "x_description='A shop'\n"),
        ("output list shop -f value", "town Where\nbroken No description given\n"),
        ("output show shop town -f yaml", "output_key: town\ndescription: Where\noutput_value: Ghent\n"),
        ("resource list shop -n 1 -f value -c resource_name --sort-column resource_name", "inner\nsign\ntoken\n"),
        (
            "resource list shop --filter name=token --long -f json --noindent -c required_by",
            '[{"required_by": ["inner"]}]\n',
        ),
        ("resource show shop inner -f value -c attributes", '{"town": "Ghent"}\n'),
        ("event list shop --resource token -f value -c resource_status", "CREATE_IN_PROGRESS\nCREATE_COMPLETE\n"),
        (
            "event list shop --sort :desc --limit 1 -f value -c resource_name -c resource_status",
            "shop CREATE_COMPLETE\n",
        ),
        (
            "output list shop -c output_key",
            "+------------+\n| output_key |\n+------------+\n| town       |\n| broken     |\n+------------+\n",
        ),
    ],
)
def test_queries(shop, line, expected):
    shop("create zoo -t t.yaml")
    assert shop(line) == (0, expected, "")


def test_template_show(shop):
    assert yaml.safe_load(shop("template show shop").out)["resources"] == yaml.safe_load(TEMPLATE)["resources"]


def test_events_page_by_marker_and_carry_properties(shop):
    events = json.loads(shop("event list shop --nested-depth 1 -f json").out)
    assert json.loads(shop(f"event list shop --nested-depth 1 --marker {events[2]['id']} -f json").out) == events[3:]
    assert {event["resource_properties"]["value"] for event in events if event["resource_name"] == "sign"} == {"Ghent"}


def test_a_table_fits_the_width_asked_for(shop):
    assert max(map(len, shop("show shop --max-width 60").out.splitlines())) <= 60


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("output show shop broken", 1),
        ("output show shop gone", 1),
        ("resource show shop gone", 1),
        ("event list shop --marker x", 1),
        ("create shop -t t.yaml", 1),
        ("create new -t t.yaml --parameter twon=x", 1),
        ("cancel shop", 1),
        ("continue shop", 0),
        ("create new", 2),
        ("create new -t t.yaml --parameter town", 2),
        ("create new -t t.yaml --pre-create a//b", 2),
        ("update shop", 2),
        ("show \udcff", 2),
        ("output show shop", 2),
        ("list -c gone", 2),
        ("", 2),
    ],
)
def test_exit_status(shop, line, status):
    result = shop(line)
    assert (result.status, "error: " in result.err) == (status, bool(status))


def test_the_state_folder_is_the_flag_then_the_variable_then_the_users(cli, tmp_path, monkeypatch):
    cli("--state-dir", "one", "stack", "list")
    cli("stack", "list", "--state-dir", "two")
    cli("stack", "list")
    monkeypatch.delenv("HEAT_LIKE_STATE_DIR")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    cli("stack", "list")
    assert sorted(key.parent.name for key in tmp_path.rglob("key")) == ["heat-like", "one", "state", "two"]
