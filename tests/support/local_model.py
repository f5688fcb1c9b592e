"""A real small model behind llama-server. It tests the wire protocol, not an agent's judgement.

`python -m tests.support.local_model` downloads SmolLM2-135M-Instruct (by Hugging Face, Apache 2.0),
and converts it to the GGUF file that llama.cpp reads.
"""

import json
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from tests.support.console import free_port
from tests.support.daemons import eventually
from tests.support.programs import require, unavailable

SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
WEIGHTS = Path(__file__).parents[2] / ".tools" / "smollm2.gguf"
# The model's own template drops tools. This one shows it examples, since it is too small to follow a manual.
TEMPLATE = """
{%- macro turn(role, text) %}{{ '<|im_start|>' ~ role ~ '\\n' ~ text ~ '<|im_end|>\\n' }}{% endmacro -%}
{%- macro called(name, arguments) -%}
{{ '<tool_call>\\n{"name": "' ~ name ~ '", "arguments": ' ~ (arguments | tojson) ~ '}\\n</tool_call>' }}
{%- endmacro -%}
{%- if tools -%}
{{ turn('system', 'Functions: ' ~ (tools | map(attribute='function') | list | tojson)) }}
{%- for fact in ['Grass is green.', 'Snow is white.', 'Coal is black.'] -%}
{{ turn('user', 'Remember: ' ~ fact) ~ turn('assistant', called(tools[0].function.name, {'text': fact})) }}
{{- turn('user', 'Result: Kept.') ~ turn('assistant', 'I have kept it.') }}
{%- endfor -%}
{%- endif -%}
{%- for message in messages if message.role != 'system' -%}
{%- if message.role == 'tool' -%}
{{ turn('user', 'Result: ' ~ message.content) }}
{%- elif message.role == 'user' -%}
{{ turn('user', message.content.strip().split('\\n')[-1]) }}
{%- else -%}
{{ '<|im_start|>assistant\\n' ~ (message.content or '') }}
{%- for one in message.tool_calls or [] %}{{ called(one.function.name, one.function.arguments) }}{% endfor -%}
{{ '<|im_end|>\\n' }}
{%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif -%}
"""


@contextmanager
def llama_server(folder):
    """Yields its address."""
    program, port = require("llama-server"), free_port()
    if not WEIGHTS.exists():
        unavailable("there is no local model; run `python -m tests.support.local_model`")
    (folder / "chat.jinja").write_text(TEMPLATE)
    options = f"--host 127.0.0.1 --port {port} --jinja --offline --no-webui -c 8192 -np 1 -t 1 --temp 0"
    command = [program, "-m", WEIGHTS, "--chat-template-file", folder / "chat.jinja", *options.split()]
    url = f"http://127.0.0.1:{port}"

    def ready():
        assert server.poll() is None, (folder / "llama.log").read_text()
        with suppress(httpx2.HTTPError):
            return httpx2.get(f"{url}/health", trust_env=False).is_success

    with open(folder / "llama.log", "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            eventually(ready, "llama-server to start")
            yield url
        finally:
            server.kill()


def _tensors(path):
    """Each one of a safetensors file, which here holds bfloat16: the upper half of a float32."""
    import numpy

    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if "data_offsets" in entry:
            assert entry["dtype"] == "BF16"
            first, last = (start + offset for offset in entry["data_offsets"])
            halves = numpy.frombuffer(data[first:last], "<u2")
            yield name, numpy.left_shift(halves, 16, dtype="<u4").view("<f4").reshape(entry["shape"])


def _add_vocabulary(writer, tokenizer, config):
    from gguf import TokenType

    words = {number: word for word, number in tokenizer["model"]["vocab"].items()}
    control = {one["id"] for one in tokenizer["added_tokens"] if one["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([words[number] for number in range(len(words))])
    writer.add_token_types(
        [TokenType.CONTROL if n in control else TokenType.NORMAL for n in range(len(words))]
    )
    writer.add_token_merges(
        [" ".join(one) if type(one) is list else one for one in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def convert(folder, target):
    import gguf

    config = json.loads((folder / "config.json").read_bytes())
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    for add, key in {
        writer.add_block_count: "num_hidden_layers",
        writer.add_context_length: "max_position_embeddings",
        writer.add_embedding_length: "hidden_size",
        writer.add_feed_forward_length: "intermediate_size",
        writer.add_head_count: "num_attention_heads",
        writer.add_head_count_kv: "num_key_value_heads",
        writer.add_layer_norm_rms_eps: "rms_norm_eps",
        writer.add_rope_freq_base: "rope_theta",
    }.items():
        add(config[key])
    writer.add_rope_dimension_count(head_size)
    _add_vocabulary(writer, json.loads((folder / "tokenizer.json").read_bytes()), config)
    renamed = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _tensors(folder / "model.safetensors"):
        rows = range(len(tensor))
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head, and the source rotates its two halves.
            rows = sorted(rows, key=lambda row: (row // head_size, row % (head_size // 2), row))
        stored = tensor[list(rows)].astype("<f2" if tensor.ndim > 1 else "<f4")
        writer.add_tensor(renamed.get_name(name.removesuffix(".weight")) + ".weight", stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__" and not WEIGHTS.exists():
    from huggingface_hub import hf_hub_download

    WEIGHTS.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=WEIGHTS.parent) as scratch:
        for file in ("config.json", "tokenizer.json", "model.safetensors"):
            hf_hub_download(SOURCE, file, local_dir=scratch)
        convert(Path(scratch), Path(scratch, "converted"))
        Path(scratch, "converted").rename(WEIGHTS)
