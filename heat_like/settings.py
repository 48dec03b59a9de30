"""Every setting, as plain values. `config` fills them from oslo.config; all other code is handed them."""

from dataclasses import dataclass, field
from typing import Any

PROVIDERS = ("openstack", "amazon")
# The attributes of a server at which TOSCA's operations can reach it.
HOST_PARAMETERS = ("public_address", "private_address")


def _setting(default: Any, help: str, **option: Any) -> Any:
    return field(default=default, metadata={"help": help, **option})


@dataclass(frozen=True)
class Limits:
    """The [limits] section."""

    max_file_size: int = _setting(16 * 2**20, "Characters in one template, environment or included file.", min=1)
    max_nesting: int = _setting(
        100,
        "Levels of lists and maps in a file or a JSON parameter; an evaluated value may have twice as many.",
        min=1,
        max=200,
    )
    max_expanded_items: int = _setting(
        500_000,
        "Keys and values, with YAML aliases and Fn::ForEach expanded: in one file, a request's body or a JSON"
        " parameter, in all nested templates together, and in all environments.",
        min=1,
    )
    max_value_size: int = _setting(
        32 * 2**20,
        "Bytes in one value, such as a call's arguments or result, a resource's properties, an output or a stream in"
        " yaql: its texts as JSON, and 32 for each item of a list or map.",
        min=1,
    )
    max_evaluated_size: int = _setting(
        64 * 2**20,
        "Bytes in all parameters, properties and outputs of one request or operation, measured as for max_value_size;"
        " and, counted apart, in all large values that its functions build.",
        min=1,
    )
    max_evaluation_time: float = _setting(
        1.0,
        "Seconds of CPU time for the functions, yaql and constraints of one request or operation. Each resource and"
        " each running nested stack earns a little of it back.",
        min=0.001,
    )
    max_pattern_time: float = _setting(
        0.5, "The part of max_evaluation_time that regular expressions may take, in seconds.", min=0.001
    )
    max_stack_depth: int = _setting(
        10, "Levels of nested stacks, or of substitutions, below a root stack.", min=0, max=50
    )
    max_resources: int = _setting(
        50_000, "Resources, or instances of TOSCA nodes, in a stack and all of its nested stacks.", min=1
    )
    max_archive_size: int = _setting(
        256 * 2**20, "Bytes in all unpacked files of a CSAR, or of a folder that an operation depends on.", min=1
    )
    max_archive_files: int = _setting(20_000, "Files and folders in a CSAR, or in such a folder.", min=1)
    yaql_iterators: int = _setting(10_000, "Items that a yaql expression may take from one collection.", min=1)
    yaql_memory: int = _setting(
        10_000_000,
        "Bytes in one text or list inside a yaql expression, without what the list holds. A whole number may have"
        " one bit for each 2,500.",
        min=1,
    )


@dataclass(frozen=True)
class CloudFormation:
    """The [cloudformation] section."""

    region: str = _setting("ap-southeast-1", "The value of AWS::Region with the provider openstack.")
    availability_zones: tuple[str, ...] = _setting(
        ("nova",), "The value of Fn::GetAZs with the provider openstack, if there are no credentials to ask Nova."
    )


@dataclass(frozen=True)
class Trustee:
    """The [trustee] section: the Keystone user that stacks' owners trust to act for them."""

    auth_url: str = _setting(
        "", "Keystone's URL. If empty, the user and its password are those of [keystone_authtoken]."
    )
    username: str = _setting("", "The user's name. It needs no role.")
    user_id: str = _setting("", "Its id, in place of the name.")
    password: str = _setting("", "Its password.", secret=True)
    user_domain_id: str = _setting("", "The id of its domain.")
    user_domain_name: str = _setting("", "The name of its domain, in place of the id.")
    cafile: str = _setting("", "The CAs to trust, for Keystone and the other services.")
    interface: str = _setting(
        "public", "Which endpoints of the catalog to use.", choices=("public", "internal", "admin")
    )
    delegated_roles: tuple[str, ...] = _setting((), "The roles that a trust passes on. If empty: all of the caller's.")


@dataclass(frozen=True)
class Tosca:
    """The [tosca] section."""

    workers: int = _setting(
        8, "Nodes, or steps of a workflow, that one stack works on at once. `heat-like tosca` takes --workers.", min=1
    )
    log_output: bool = _setting(
        False, "Put what an operation printed into its event, also when it succeeds. `heat-like tosca` takes --verbose."
    )


@dataclass(frozen=True)
class Service:
    """The [DEFAULT] section."""

    state_dir: str = _setting(
        "",
        "The folder of the SQLite database, its key, and the jobs of local types. If empty: $HEAT_LIKE_STATE_DIR, else"
        " heat-like in the user's data folder. --state-dir overrides it.",
    )
    transport_url: str = _setting(
        "",
        "The oslo.messaging URL of the broker that `engine`, `worker` and `api` meet on. `serve` then listens there"
        " too, and the stack commands talk to it. If empty, calls stay in the process. --transport-url overrides it.",
        secret=True,
    )
    auth_encryption_key: str = _setting(
        "",
        "The key of all that the database holds, of 16 characters or more. A database server needs it, and all its"
        " engines and workers the same. If empty: the file `key` in the state folder.",
        secret=True,
    )
    other_encryption_keys: tuple[str, ...] = _setting(
        (), "Keys that only decrypt, for the time of a rotation. Repeat the line for each.", secret=True
    )
    auth_strategy: str = _setting(
        "none",
        "How callers of the REST API log in. With none, every caller is an admin, and only loopback is served.",
        choices=("none", "keystone", "http_basic"),
    )
    default_project: str = _setting("default", "The project that the stack commands act in.")
    region_name: str = _setting("RegionOne", "The region of this service. OS::Heat::Stack can name no other.")
    default_provider: str = _setting(
        PROVIDERS[0], "Where the AWS types of a new stack go, unless its request says.", choices=PROVIDERS
    )
    cloud_profiles: tuple[str, ...] = _setting(
        (),
        "Each is PROJECT:CLOUD:PROFILE, and lets callers who log in use credentials of this server. The project * is"
        " every project. CLOUD is openstack, amazon or kubernetes, and PROFILE a cloud of clouds.yaml, an AWS profile"
        " or a context of kubeconfig; an empty one is the process's own environment.",
    )
    allow_local_types: bool = _setting(
        False,
        "Let a server run Local::File, Local::Command, and the playbooks and scripts of TOSCA operations. Whoever can"
        " create a stack can then run any command as the server's user. The embedded commands always run them.",
    )
    stack_timeout: int = _setting(3600, "Seconds that an operation may take if its request sets no timeout.", min=1)
    error_wait_time: int = _setting(
        240, "Seconds that steps in flight may go on after their stack has failed, before they are cancelled.", min=0
    )
    worker_threads: int = _setting(64, "Steps that a worker runs at once. A step that waits holds no thread.", min=1)
    green_threads: int = _setting(2000, "The same for `worker --executor eventlet`.", min=1)
    max_steps_per_stack: int = _setting(
        5000, "Steps with outside effects that a stack and its nested stacks have in flight at once.", min=1
    )
    max_steps_per_cloud: int = _setting(
        1000,
        "Steps that all stacks together have in flight on one cloud. A project gets at most four fifths of the room"
        " that the others leave.",
        min=1,
    )
    lease_time: float = _setting(
        10.0,
        "Seconds after which others take over the work of a process that a database server has not heard from.",
        min=1,
    )
    drain_time: float = _setting(
        60.0, "Seconds that a server gives its calls under way after SIGTERM, before it hands them over.", min=0
    )
    stray_watch_time: int = _setting(
        86400, "Seconds for which workers go on looking for what an unanswered create call may have made.", min=0
    )


@dataclass(frozen=True)
class Database:
    """The [database] section."""

    connection: str = _setting(
        "",
        "postgresql+psycopg://USER:PASSWORD@HOST/DATABASE or mysql+pymysql://USER:PASSWORD@HOST/DATABASE. If empty:"
        " SQLite, in the state folder.",
        secret=True,
    )
    max_pool_size: int = _setting(
        8, "Connections that a process opens to write. It opens up to four times as many to read.", min=1, max=32
    )


@dataclass(frozen=True)
class Metrics:
    """The [metrics] section."""

    metrics_port: int = _setting(
        0,
        "The port on which a server gives Prometheus its metrics; 0 is none. --metrics-port overrides it.",
        min=0,
        max=65535,
    )
    metrics_host: str = _setting("127.0.0.1", "Its address. Whoever reaches it can read the metrics.")


@dataclass(frozen=True)
class Api:
    """The [api] section."""

    bind_host: str = _setting(
        "127.0.0.1", "The address of `serve` or `api`. Any but loopback needs an auth_strategy. --host overrides it."
    )
    port: int = _setting(8004, "Their port; 0 takes a free one. --port overrides it.", min=0, max=65535)
    cert_file: str = _setting("", "A PEM file with a certificate and its chain. If set, only TLS is spoken.")
    key_file: str = _setting("", "A PEM file with its private key, without a passphrase. If empty: in cert_file.")
    behind_proxy: bool = _setting(
        False,
        "Build links from the Forwarded header, or from X-Forwarded-Proto and -Host, and from X-Forwarded-Prefix. The"
        " proxy must set or remove each of them.",
    )
    public_url: str = _setting(
        "",
        "The scheme, host and port under which guests reach this API, for signal and metadata URLs. If empty: the"
        " address of the `serve` or `api` that took the stack's template.",
    )
    max_body_size: int = _setting(64 * 2**20, "Bytes in the body of one request.", min=1)
    allowed_template_hosts: tuple[str, ...] = _setting(
        (),
        "The hosts from which the server fetches template_url, and URLs that a template names. Each is HOST, for the"
        " ports 80 and 443, or HOST:PORT. Whoever may validate a template can read all that they serve.",
    )
    max_fetches: int = _setting(200, "URLs that are fetched for one request, redirects included.", min=1)
    max_fetched_size: int = _setting(16 * 2**20, "Bytes that are fetched for one request.", min=1)
    max_fetch_time: float = _setting(20.0, "Seconds that all fetching for one request may take.", min=0.001)


@dataclass(frozen=True)
class HttpBasic:
    """The [http_basic] section."""

    htpasswd_file: str = _setting("", "The users and their bcrypt hashes. It is read again when it changes.")
    grants: tuple[str, ...] = _setting(
        (),
        "Each is USER:PROJECT:ROLE, where the project * is every project. A user without any is a member of the"
        " project that has the user's name.",
    )


@dataclass(frozen=True)
class Settings:
    service: Service = Service()
    database: Database = Database()
    metrics: Metrics = Metrics()
    limits: Limits = Limits()
    cloudformation: CloudFormation = CloudFormation()
    trustee: Trustee = Trustee()
    tosca: Tosca = Tosca()
    api: Api = Api()
    http_basic: HttpBasic = HttpBasic()
