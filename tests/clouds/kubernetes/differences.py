from tests.clouds.suite import drift_of
from tests.support import wait_for


def differences(engine):
    """Of the resource `it`, by property, once its controller has let it rest."""

    def compared():
        found = drift_of(engine).get("it", {"differences": []})
        return found.get("drift_status") != "UNKNOWN" and found

    return {one["property"]: (one["expected"], one["actual"]) for one in wait_for(compared)["differences"]}
