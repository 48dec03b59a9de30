from heat_like.resources.openstack.api import GROUPS, IDENTITY, PROJECTS, ROLES, USERS
from tests.clouds.contract import Case
from tests.clouds.openstack.cloud import connect


def identity(kind, name, **properties):
    return {"type": f"OS::Keystone::{kind}", "properties": {"name": name, **properties}}


def roles_of(cloud, kind, holder_id):
    """As `role in project`, or `in domain`, by their names."""
    query = {f"{kind.noun}.id": holder_id, "include_names": True}
    found = cloud.api.call(IDENTITY, "GET", "/role_assignments", params=query)["role_assignments"]
    return sorted(f"{one['role']['name']} in {scope['name']}" for one in found for scope in one["scope"].values())


def groups_of(cloud, user_id):
    return sorted(
        group["name"] for group in cloud.api.call(IDENTITY, "GET", USERS.path_of(user_id, "groups"))["groups"]
    )


def holder_id(cloud, kind):
    [holder] = cloud.api.list(kind, name=f"holder-{cloud.unique}")
    return holder["id"]


def revoke_all(cloud, kind):
    for one in cloud.connection.identity.role_assignments(**{f"{kind.noun}_id": holder_id(cloud, kind)}):
        cloud.api.call(IDENTITY, "DELETE", one.links["assignment"].partition("/v3")[2])


def verify_fields(kind, *names):
    def verify(cloud, object_id, properties):
        found = cloud.api.get(kind, object_id)
        assert {name: found.get(name) or None for name in names} == {
            name: properties.get(name) or None for name in names
        }

    return verify


def verify_roles(cloud, kind, properties):
    scopes = {"project": f"tests-{cloud.unique}", "domain": "Default"}
    wanted = [
        f"{entry['role']} in {name}" for entry in properties["roles"] for key, name in scopes.items() if key in entry
    ]
    assert roles_of(cloud, kind, holder_id(cloud, kind)) == sorted(wanted)


def verify_user(cloud, user_id, properties):
    verify_fields(USERS, "name", "description", "email")(cloud, user_id, properties)
    verify_roles(cloud, USERS, properties)
    assert groups_of(cloud, user_id) == [f"{group['get_resource']}-{cloud.unique}" for group in properties["groups"]]
    assert cloud.api.get(USERS, user_id).get("default_project_id") == (
        properties["default_project"] and cloud.project_id
    )
    auth = cloud.config["auth"] | {"username": properties["name"], "password": properties["password"]}
    assert connect(cloud.config | {"auth": auth}).current_user_id == user_id


def verify_group(cloud, group_id, properties):
    verify_fields(GROUPS, "name", "description")(cloud, group_id, properties)
    verify_roles(cloud, GROUPS, properties)


FIRST_ROLES = [{"role": "member", "project": "tests-{unique}"}, {"role": "reader", "domain": "default"}]
LATER_ROLES = [{"role": "reader", "project": "tests-{unique}{Default}"}]

CASES = [
    Case(
        "OS::Keystone::Project",
        {"name": "project-{unique}", "description": "mine", "tags": ["a"], "enabled": True, "parent": "tests-{unique}"},
        changes={"name": "renamed-{unique}", "description": "", "tags": ["b"], "enabled": False, "domain": "Default"},
        tamper=lambda cloud, project_id: cloud.api.update(PROJECTS, project_id, {"enabled": True}),
        drifted="enabled",
        verify=verify_fields(PROJECTS, "name", "description", "tags", "enabled"),
    ),
    Case(
        "OS::Keystone::User",
        {
            "name": "holder-{unique}",
            "description": "mine",
            "email": "someone@example.org",
            "password": "first",
            "default_project": "tests-{unique}",
            "groups": [{"get_resource": "one"}],
            "roles": FIRST_ROLES,
        },
        changes={
            "email": None,
            "password": "second",
            "default_project": None,
            "groups": [{"get_resource": "two"}],
            "roles": LATER_ROLES,
        },
        around={"one": identity("Group", "one-{unique}"), "two": identity("Group", "two-{unique}")},
        tamper=lambda cloud, user_id: revoke_all(cloud, USERS),
        drifted="roles",
        verify=verify_user,
    ),
    Case(
        "OS::Keystone::Group",
        {"name": "holder-{unique}", "roles": FIRST_ROLES},
        changes={"description": "mine", "roles": LATER_ROLES},
        tamper=lambda cloud, group_id: cloud.api.update(GROUPS, group_id, {"description": "theirs"}),
        drifted="description",
        verify=verify_group,
    ),
    Case(
        "OS::Keystone::Role",
        {"name": "role-{unique}", "domain": "Default"},
        changes={"name": "renamed-{unique}"},
        tamper=lambda cloud, role_id: cloud.api.delete(ROLES, role_id),
        drifted=None,
        verify=verify_fields(ROLES, "name", "description"),
    ),
    *(
        Case(
            f"OS::Keystone::{kind.noun.title()}RoleAssignment",
            {kind.noun: {"get_resource": "holder"}, "roles": FIRST_ROLES},
            changes={"roles": LATER_ROLES},
            around={"holder": identity(kind.noun.title(), "holder-{unique}")},
            tamper=lambda cloud, _, kind=kind: revoke_all(cloud, kind),
            drifted="roles",
            verify=lambda cloud, _, properties, kind=kind: verify_roles(cloud, kind, properties),
        )
        for kind in (USERS, GROUPS)
    ),
]
