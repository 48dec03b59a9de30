import os
import sys
from pathlib import Path

import bcrypt
import pytest

from heat_like.api.policy import list_rules
from heat_like.api.routes import ROUTES
from heat_like.errors import HeatLikeError
from tests.api.hosts import api_with, basic, basic_config, hosting, htpasswd_line, keystone, keystone_config
from tests.support import hot

FORGED = {
    "X-Identity-Status": "Confirmed",
    "X-Roles": "admin,member,reader",
    "X-Role": "admin",
    "X-Project-Id": "shop",
    "X-Tenant-Id": "shop",
    "X-User-Name": "root",
    "X-Auth-User": "root",
    "X-Is-Admin-Project": "True",
}
STACKS, CONFIGS, SERVICES = "GET /v1/shop/stacks", "POST /v1/shop/software_configs", "GET /v1/shop/services"


class Recorder:
    """A transport that notes for whom it is called."""

    def __init__(self):
        self.contexts = []

    def call(self, topic, version, context, method, arguments):
        self.contexts.append(context)
        return {"result": []}


@pytest.fixture
def transport():
    return Recorder()


@pytest.fixture(scope="module")
def identity():
    with hosting(keystone) as server:
        yield server


def ask(api, request, headers=None, **options):
    return api.simulate_request(*request.split(), headers=headers, **options)


def status_of(api, request, headers=None):
    """A config is posted as a list, so that one who may create configs gets a 400."""
    return ask(api, request, headers, json=[]).status_code


def token(text):
    return {"X-Auth-Token": text}


def test_every_route_has_a_rule_with_a_default():
    assert {route.rule for route in ROUTES} - {None} <= {rule.name for rule in list_rules()}


@pytest.mark.parametrize("forged", [{}, FORGED], ids=["", "with forged headers"])
@pytest.mark.parametrize(
    ("text", "request_", "status"),
    [
        ("reader.shop", STACKS, 200),
        ("reader.shop", CONFIGS, 403),
        ("member.shop", CONFIGS, 400),
        ("member.shop", SERVICES, 403),
        ("admin.shop", SERVICES, 200),
        ("member.other", STACKS, 403),
        ("admin.other", STACKS, 200),
        ("admin.other.lesser", STACKS, 403),
        ("admin.system", STACKS, 403),
        ("heat_stack_user.shop", STACKS, 403),
        ("admin.shop", f"{STACKS}?global_tenant=true", 200),
        ("member.shop", f"{STACKS}?global_tenant=true", 403),
        ("admin.shop.listing", STACKS, 200),
        ("admin.shop.listing", SERVICES, 401),
        ("member.shop.expired", STACKS, 401),
        ("unknown", STACKS, 401),
        ("caf\xe9.shop", STACKS, 401),
        ("", STACKS, 401),
        ("break", STACKS, 503),
    ],
)
def test_what_a_token_may_do(identity, transport, text, request_, status, forged):
    assert status_of(api_with(transport, keystone_config(identity.url)), request_, token(text) | forged) == status


def test_the_engine_is_told_the_urls_project_the_user_and_whether_that_is_an_admin(identity, transport):
    api = api_with(transport, keystone_config(identity.url))
    for text in ("member.shop", "admin.shop.lesser", "admin.other"):
        ask(api, STACKS, token(text) | FORGED)
    assert [tuple(context.values())[:3] for context in transport.contexts] == [
        ("shop", "a-member", False),
        ("shop", "a-admin", False),
        ("shop", "a-admin", True),
    ]


def test_a_401_says_where_to_log_in(identity, transport):
    reply = ask(api_with(transport, keystone_config(identity.url)), STACKS)
    assert reply.headers["WWW-Authenticate"] == f'Keystone uri="{identity.url}/v3"'
    assert (reply.json["code"], reply.json["error"]["type"]) == (401, "HTTPUnauthorized")


def test_without_keystone_logins_get_503_and_public_routes_go_on(transport):
    with hosting(lambda request: None) as silent:
        api = api_with(transport, keystone_config(silent.url) + "delay_auth_decision = true\n")
        replies = [ask(api, request, token("member.shop")) for request in (STACKS, "GET /v1", "GET /healthcheck")]
    assert [reply.status_code for reply in replies] == [503, 200, 200]


def test_a_policy_file_overrides_the_defaults_and_is_read_again(identity, transport, write):
    write("policy.yaml", "stacks:index: role:member\nstacks:global_index: '!'")
    api = api_with(transport, keystone_config(identity.url))
    assert status_of(api, STACKS, token("reader.shop")) == 403
    assert status_of(api, STACKS, token("member.other")) == 403
    assert status_of(api, f"{STACKS}?global_tenant=true", token("admin.shop")) == 403
    os.utime(write("policy.yaml", "["), (2**32, 2**32))
    assert [status_of(api, STACKS, token("reader.shop")) for _ in range(2)] == [503, 403]
    os.utime(write("policy.yaml", "{}"), (2**33, 2**33))
    assert status_of(api, STACKS, token("reader.shop")) == 200


@pytest.mark.parametrize(
    ("headers", "request_", "status"),
    [
        pytest.param(basic("shop"), CONFIGS, 400, id="a member of the project of the same name"),
        pytest.param(basic("shop"), SERVICES, 403, id="but no admin"),
        pytest.param(basic("ann") | FORGED, STACKS, 403, id="and of no other"),
        pytest.param(basic("*"), STACKS, 403, id="whatever the name"),
        pytest.param(basic("bob"), STACKS, 200, id="a reader reads"),
        pytest.param(basic("bob") | FORGED, CONFIGS, 403, id="a role in one project does not count in another"),
        pytest.param(basic("bob"), "GET /v1/bob/stacks", 403, id="a grant replaces the default"),
        pytest.param(basic("bob"), "GET /v1/lab/services", 200, id="the admin of a project"),
        pytest.param(basic("root"), SERVICES, 200, id="the admin of all"),
        pytest.param(basic("audit"), STACKS, 200, id="a reader of all"),
        pytest.param(basic("audit"), CONFIGS, 403, id="who only reads"),
        pytest.param(basic("shop", "wrong"), STACKS, 401, id="a wrong password"),
        pytest.param(basic("shop", "\0" + "x" * 500), STACKS, 401, id="a long one"),
        pytest.param(basic("nobody", "shop-secret"), STACKS, 401, id="an unknown user with another's password"),
        pytest.param({"Authorization": "Basic ?\xe9"}, STACKS, 401, id="not base64"),
        pytest.param({"Authorization": "Basic /zr/"}, STACKS, 401, id="not text"),
        pytest.param(FORGED, STACKS, 401, id="no password"),
        pytest.param(basic("shop") | {"Origin": "https://site.example"}, STACKS, 403, id="from a foreign page"),
    ],
)
def test_what_a_password_may_do(transport, headers, request_, status):
    grants = "bob:shop:reader, bob:lab:admin, root:*:admin, audit:*:reader"
    api = api_with(transport, basic_config("shop", "ann", "*", "bob", "root", "audit", grants=grants))
    reply = ask(api, request_, headers, json=[])
    assert (reply.status_code, "WWW-Authenticate" in reply.headers) == (status, status == 401)
    assert all(context["reaches_all"] == (context["user"] == "root") for context in transport.contexts)


def test_polling_costs_one_bcrypt_and_each_wrong_login_another(transport, monkeypatch):
    checks, check = [], bcrypt.checkpw
    monkeypatch.setattr(bcrypt, "checkpw", lambda *arguments: checks.append(1) or check(*arguments))
    api = api_with(transport, basic_config("shop"))
    logins = [basic("shop"), basic("shop"), basic("shop", "wrong"), basic("nobody"), basic("shop")]
    assert [(status_of(api, STACKS, login), len(checks)) for login in logins] == [
        (200, 1),
        (200, 1),
        (401, 2),
        (401, 3),
        (200, 3),
    ]


def test_a_change_of_the_htpasswd_file_counts_at_once(transport, write, caplog):
    api, long = api_with(transport, basic_config("shop")), "é:" * 50
    assert status_of(api, STACKS, basic("shop")) == 200
    write("htpasswd", "ann:{SHA}x\n" + htpasswd_line("shop", long))
    assert [status_of(api, STACKS, login) for login in (basic("shop"), basic("shop", long))] == [401, 200]
    assert 'htpasswd:1: the password of "ann" is SHA-1' in caplog.text
    write("htpasswd", "\ufeff" + htpasswd_line("shop", long).replace("\n", "\r\n"))
    assert status_of(api, STACKS, basic("shop", long)) == 200
    write("htpasswd", "")
    assert status_of(api, STACKS, basic("shop", long)) == 401
    Path("htpasswd").unlink()
    assert status_of(api, STACKS, basic("shop", long)) == 503


@pytest.mark.parametrize(
    ("config", "files", "words"),
    [
        ("", {"htpasswd": "# users\n\nann:$apr1$a$b"}, 'htpasswd:3: the password of "ann" is MD5, and only bcrypt'),
        ("", {"htpasswd": "ann:hunter2"}, 'htpasswd:1: the password of "ann" is not a known hash'),
        ("", {"htpasswd": "ann"}, "htpasswd:1: the line is not USER:HASH"),
        ("", {"htpasswd": htpasswd_line("ann", "x") * 2}, 'htpasswd:2: "ann" is listed twice'),
        ("htpasswd_file = gone", {}, "cannot read gone ([http_basic] htpasswd_file)"),
        ("htpasswd_file =", {}, "htpasswd_file is not set"),
        ("grants = ann:admin", {}, '"ann:admin" is not USER:PROJECT:ROLE'),
        ("[oslo_policy]\npolicy_file = gone.yaml", {}, "cannot find gone.yaml"),
        ("", {"policy.yaml": "- a"}, "cannot read the policy"),
        ("[DEFAULT]\nauth_strategy = keystone", {}, "[keystone_authtoken] cannot be used: auth_type is not set"),
        ("[DEFAULT]\nauth_strategy = keystone\n[keystone_authtoken]\nauth_type = x", {}, "cannot be used"),
        ("[DEFAULT]\nauth_strategy = noauth", {}, "Valid values are [none, keystone, http_basic]"),
        ("[DEFAULT]\nauth_strategy = none\n[api]\nbehind_proxy = true", {}, "behind_proxy needs an auth_strategy"),
    ],
    ids=lambda value: "" if isinstance(value, dict) else None,
)
def test_a_fault_in_the_configuration_stops_the_start(transport, write, config, files, words):
    config = basic_config("ann") + config
    for name, text in files.items():
        write(name, text)
    with pytest.raises(HeatLikeError) as raised:
        api_with(transport, config)
    assert words in raised.value.message
    assert "hunter2" not in raised.value.message


def test_a_missing_library_names_its_extra(transport, monkeypatch):
    monkeypatch.delitem(sys.modules, "heat_like.api.auth.keystone", raising=False)
    monkeypatch.setitem(sys.modules, "keystonemiddleware", None)
    with pytest.raises(HeatLikeError, match=r"needs keystonemiddleware: pip install 'heat-like\[keystone\]'"):
        api_with(transport, "[DEFAULT]\nauth_strategy = keystone")


def test_without_authentication_all_are_admins_within_the_urls_project(transport):
    answer = ask(api_with(transport, ""), "GET /v1/lab/services", FORGED)
    caller = {"project": "lab", "user": "", "reaches_all": False, "type_rules": {}}
    assert answer.status_code == 200
    assert transport.contexts == [caller | {"request_id": answer.headers["X-Openstack-Request-Id"]}]


@pytest.mark.parametrize(
    ("headers", "peer", "status"),
    [
        ({"Host": "localhost:8004", "Origin": "http://[::1]:3000"}, "::1", 200),
        ({}, "::ffff:127.0.0.1", 200),
        ({"Host": "localhost.example"}, "127.0.0.1", 403),
        ({"Origin": "null"}, "127.0.0.1", 403),
        ({"X-Forwarded-For": "127.0.0.1"}, "192.0.2.1", 403),
    ],
)
def test_without_authentication_only_this_machine_may_call(transport, headers, peer, status):
    api = api_with(transport, "")
    assert ask(api, STACKS, headers, remote_addr=peer).status_code == status


def test_the_policy_can_keep_resource_types_from_some_callers(identity, engine, write):
    write("policy.yaml", "resource_types:OS::Heat::R*: role:admin\nresource_types:OS::Heat::ResourceGroup: ''")
    api = api_with(engine.transport, keystone_config(identity.url))
    group = "resources: {g: {type: OS::Heat::ResourceGroup, properties: {resource_def: {type: %s}}}, %s}"
    value = "v: {type: OS::Heat::Value, properties: {value: OS::Heat::RandomString}}"

    def create(login, member):
        body = {"stack_name": login, "template": hot(group % (member, value))}
        return api.post("/v1/demo/stacks", json=body, headers=token(login))

    assert [create(login, "OS::Heat::RandomString").status_code for login in ("member.demo", "admin.demo")] == [
        403,
        201,
    ]
    engine.id = create("member.demo", "{get_attr: [v, value]}").json["stack"]["id"]
    assert (engine.wait(), "does not let you use" in engine.reason()) == ("CREATE_FAILED", True)
