"""The Anthropic SDK's client for Claude, at Anthropic or on a cloud."""

import re
from typing import Any

import anthropic
import httpx2

from reconciler.diagnostics import Unavailable
from reconciler.runtime.llm.access import Access
from reconciler.runtime.llm.messages import CONNECT_SECONDS, SILENT_SECONDS, ModelError

Sdk = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex
# The inference profile that keeps a call in the geography of the host's region.
_BEDROCK_PROFILES = {
    r"us-gov-.*": "us-gov",
    r"(us|ca)-.*": "us",
    r"eu-.*": "eu",
    r"ap-northeast-[13]": "jp",
    r"ap-southeast-[246]": "au",
}


def id_to_send(access: Access, model_id: str) -> str:
    """Bedrock does not know Anthropic's own ids."""
    if access.endpoint.provider != "bedrock" or not model_id.startswith("claude-"):
        return model_id
    name = f"anthropic.{model_id}" + ("-v1:0" if re.search(r"-\d{8}$", model_id) else "")
    for regions, profile in _BEDROCK_PROFILES.items():
        if re.fullmatch(regions, access.region):
            return f"{profile}.{name}"
    raise ModelError(
        f"Bedrock has no model {model_id}, and gee knows no inference profile for {access.region}",
        f"give the model Bedrock's `id`, such as global.{name}, which may run in any country",
    )


def open_sdk(access: Access) -> Sdk:
    def keep_hosts_headers(request: httpx2.Request) -> None:
        access.withhold_hosts_headers(request.headers)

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
