"""Tokens for tests that need more than one person."""

CREATE_TOKEN = """mutation($role: Role!, $owner: String, $days: Float = 90) {
    createToken(role: $role, owner: $owner, expiresInDays: $days) { secret token {
        id expiresAt } } }"""


def token_for(api, owner: str, role: str = "ANALYST") -> str:
    return api.query(CREATE_TOKEN, role=role, owner=owner)["secret"]
