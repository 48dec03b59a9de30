import pytest

from heat_like.resources.openstack.api import DOMAINS, GROUPS, IDENTITY, PROJECTS, USERS
from tests.clouds.openstack.cinder_cases import template
from tests.clouds.openstack.glance_cases import shimmed
from tests.clouds.openstack.keystone_cases import groups_of, identity, roles_of
from tests.clouds.suite import drift_of


@pytest.fixture
def domain(openstack_cloud):
    """A domain of its own, with the user `ann`, the group `team` and the project `shop`."""
    api = openstack_cloud.api
    made = api.create(DOMAINS, {"name": f"domain-{openstack_cloud.unique}"})
    names = {"ann": USERS, "team": GROUPS, "shop": PROJECTS}
    yield made | {name: api.create(kind, {"name": name, "domain_id": made["id"]})["id"] for name, kind in names.items()}
    api.update(DOMAINS, made["id"], {"enabled": False})
    api.delete(DOMAINS, made["id"])


def assignment(domain, *roles):
    entries = [{"role": role, "project": f"shop{{{domain['name']}}}"} for role in roles]
    properties = {"user": f"ann{{{domain['name']}}}", "roles": entries}
    return template(
        {"ref": {"get_resource": "it"}}, it={"type": "OS::Keystone::UserRoleAssignment", "properties": properties}
    )


def grant(cloud, project_id, user_id, role):
    identities = cloud.connection.identity
    identities.assign_project_role_to_user(project_id, user_id, identities.find_role(role, ignore_missing=False))


@pytest.mark.parametrize(("kind", "name"), [("User", "ann"), ("Group", "team"), ("Project", "shop")])
def test_a_name_that_is_taken_is_not_taken_over(kind, name, openstack_cloud, engine, domain):
    assert engine.create(template(it=identity(kind, name, domain=domain["name"]))) == "CREATE_FAILED"
    assert "Conflict occurred attempting to store" in engine.reason()
    assert engine.delete() == "DELETE_COMPLETE"
    assert openstack_cloud.api.call(IDENTITY, "GET", f"/{kind.lower()}s/{domain[name]}", missing_ok=True)


def test_a_role_that_was_assigned_before_stays(openstack_cloud, engine, domain):
    grant(openstack_cloud, domain["shop"], domain["ann"], "member")
    assert engine.create(assignment(domain, "member", "reader")) == "CREATE_COMPLETE", engine.reason()
    assert engine.outputs() == {"ref": "it"}
    assert roles_of(openstack_cloud, USERS, domain["ann"]) == ["member in shop", "reader in shop"]
    assert engine.update(assignment(domain, "manager")) == "UPDATE_COMPLETE", engine.reason()
    assert roles_of(openstack_cloud, USERS, domain["ann"]) == ["manager in shop", "member in shop"]
    assert engine.delete() == "DELETE_COMPLETE"
    assert roles_of(openstack_cloud, USERS, domain["ann"]) == ["member in shop"]


def test_an_assignment_that_heat_exported_owns_what_it_lists(openstack_cloud, engine, domain):
    for role in ("member", "reader"):
        grant(openstack_cloud, domain["shop"], domain["ann"], role)
    data = {"resources": {"it": {"resource_id": None, "type": "OS::Keystone::UserRoleAssignment"}}}
    engine.id = engine.client.adopt_stack("adopted", data, {"template": assignment(domain, "reader")})["id"]
    assert (engine.wait(), drift_of(engine)) == ("ADOPT_COMPLETE", {}), engine.reason()
    assert engine.delete() == "DELETE_COMPLETE"
    assert roles_of(openstack_cloud, USERS, domain["ann"]) == ["member in shop"]


def test_a_membership_that_another_made_stays(openstack_cloud, engine, domain):
    def user(**properties):
        return template(it=identity("User", "bob", **{"domain": domain["name"], **properties}))

    engine.create(user(groups=[""]))
    bob = engine.ids()["it"]
    openstack_cloud.api.call(IDENTITY, "PUT", GROUPS.path_of(domain["team"], "users", bob))
    assert drift_of(engine) == {}
    assert engine.update(user(groups=[f"team{{{domain['id']}}}"])) == "UPDATE_COMPLETE", engine.reason()
    assert (engine.update(user(domain="default")), "Domain ID" in engine.reason()) == ("UPDATE_FAILED", True)
    assert (engine.update(user()), engine.ids()) == ("UPDATE_COMPLETE", {"it": bob})
    assert groups_of(openstack_cloud, bob) == ["team"]


def test_a_long_name_is_made_to_fit(openstack_cloud, engine, domain):
    resources = {kind: identity(kind, None, domain=domain["id"]) for kind in ("Project", "Group", "Role")}
    assert engine.create(template(**resources), name="n" * 80) == "CREATE_COMPLETE", engine.reason()
    assert len(openstack_cloud.api.get(PROJECTS, engine.ids()["Project"])["name"]) == 64
    assert (drift_of(engine), engine.delete()) == ({}, "DELETE_COMPLETE")


def test_a_password_reaches_no_error(openstack_cloud, engine, domain, monkeypatch):
    def quote_it(method, path, body):
        if "hunter" in (password := (body or {}).get("user", {}).get("password", "")):
            return 400, {"error": {"message": f"{password!r} is too weak. Value: {password}"}}
        return None

    def user(password):
        return template(it=identity("User", "bob", domain=domain["id"], password=password))

    with shimmed(openstack_cloud, monkeypatch, IDENTITY, quote_it):
        assert engine.create(user("hunter  2")) == "CREATE_FAILED"
        assert "'******' is too weak. Value: ******" in engine.reason()
        assert engine.update(user("strong")) == "UPDATE_COMPLETE", engine.reason()
        assert (engine.update(user("hunter\n3")), "too weak" in engine.reason()) == ("UPDATE_FAILED", True)
    assert not [event for event in engine.events() if "hunter" in event["resource_status_reason"]]
