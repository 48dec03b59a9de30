"""Generates the keys of a key pair."""

import datetime
from typing import Any

_KEY_BITS = 3072
_VALIDITY = datetime.timedelta(days=3650)
_USER_PRINCIPAL_NAME, _UTF8_STRING = "1.3.6.1.4.1.311.20.2.3", 0x0C


def generated_keys(certified_user: str | None) -> tuple[str, str]:
    """A public key and its private one. With a user's id, the public one is a client certificate for WinRM."""
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, _KEY_BITS)
    private = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.TraditionalOpenSSL, forms.NoEncryption())
    if certified_user is None:
        public = key.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH)
    else:
        public = _certificate(key, certified_user).public_bytes(forms.Encoding.PEM)
    return public.decode(), private.decode()


def _certificate(key: Any, user_id: str) -> Any:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes

    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, user_id)])
    now, principal = datetime.datetime.now(datetime.UTC), f"{user_id}@localhost".encode()
    in_der = bytes([_UTF8_STRING, len(principal)]) + principal
    alias = x509.OtherName(x509.ObjectIdentifier(_USER_PRINCIPAL_NAME), in_der)
    return (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now)
        .not_valid_after(now + _VALIDITY)
        .add_extension(x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.CLIENT_AUTH]), critical=False)
        .add_extension(x509.SubjectAlternativeName([alias]), critical=False)
        .sign(key, hashes.SHA256())
    )
