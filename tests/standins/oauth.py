"""Jira's token endpoint. A refresh ends both earlier tokens, as on Data Center."""

from secrets import token_hex

from tests.standins.server import Reply


class OAuthServer:
    client_id, client_secret, code = "mandelbot-client", "cl1ent-s3cret-0123456789", "c0de"

    def __init__(self):
        self.lifetime, self.grants = 3600, []
        self.access_tokens, self.refresh_token = set(), None

    def accepts(self, authorization):
        return (authorization or "").removeprefix("Bearer ") in self.access_tokens

    def answer(self, form):
        if (form["client_id"], form["client_secret"]) != (self.client_id, self.client_secret):
            return Reply(401, {"error": "invalid_client", "error_description": "Unauthorized"})
        tokens = {"access_token": token_hex(), "expires_in": self.lifetime, "token_type": "bearer"}
        if form["grant_type"] != "client_credentials":
            if form.get("code", form.get("refresh_token")) not in (self.code, self.refresh_token):
                return Reply(403, {"error": "invalid_grant", "error_description": "Unknown token"})
            self.access_tokens.clear()
            self.refresh_token = tokens["refresh_token"] = token_hex()
        self.grants.append(form["grant_type"])
        self.access_tokens.add(tokens["access_token"])
        return tokens
