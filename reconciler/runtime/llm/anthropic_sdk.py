"""The Anthropic SDK's client for Claude, at Anthropic or on a cloud."""

from typing import Any

import anthropic
import httpx2

from reconciler.diagnostics import Unavailable
from reconciler.runtime.llm.access import Access
from reconciler.runtime.llm.messages import CONNECT_SECONDS, SILENT_SECONDS

Sdk = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex


def open_sdk(access: Access) -> Sdk:
    def keep_hosts_headers(request: httpx2.Request) -> None:
        for name in [name for name, value in request.headers.items() if not access.may_send(name, value)]:
            del request.headers[name]

    timeout = httpx2.Timeout(SILENT_SECONDS, connect=CONNECT_SECONDS)
    options: dict[str, Any] = {"base_url": access.url, "max_retries": 0, "timeout": timeout}
    if access.endpoint.base_url:
        options["http_client"] = httpx2.Client(event_hooks={"request": [keep_hosts_headers]})
    match access.endpoint.provider:
        case "bedrock":
            if not access.key:
                _check_aws_login()
            return anthropic.AnthropicBedrock(api_key=access.key, aws_region=access.region, **options)
        case "vertex":
            options |= {"access_token": access.key} if access.key else {"credentials": _google_login()}
            return anthropic.AnthropicVertex(region=access.region, project_id=access.workspace, **options)
        case "foundry":
            return anthropic.AnthropicFoundry(api_key=access.key, **options)
        case _:
            headers = {"anthropic-workspace-id": access.workspace} if access.workspace else None
            return anthropic.Anthropic(api_key=access.key, default_headers=headers, **options)


def is_login_failure(error: BaseException) -> bool:
    """Renewing a cloud's credentials failed, so no request was sent."""
    return type(error).__module__ in ("botocore.exceptions", "google.auth.exceptions")


def _check_aws_login() -> None:
    import boto3
    from botocore.exceptions import BotoCoreError

    try:
        why = "" if boto3.Session().get_credentials() else "none were found"
    except BotoCoreError as error:
        why = str(error)
    if why:
        raise Unavailable(
            f"this host has no AWS credentials for Bedrock: {why}",
            "set AWS_BEARER_TOKEN_BEDROCK, or log in as for the AWS command line",
        )


def _google_login() -> object:
    import google.auth
    from google.auth.exceptions import GoogleAuthError

    try:
        return google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])[0]
    except GoogleAuthError as error:
        raise Unavailable(
            f"this host has no Google credentials for Vertex: {error}",
            "set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`",
        ) from None
