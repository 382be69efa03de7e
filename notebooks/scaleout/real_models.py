"""The real models' files, which are downloaded once, and requests for them."""

import hashlib
import json
import urllib.request
from pathlib import Path
from typing import Any

import numpy as np

from breakeven.data.root import project_root
from helpers.errors import InputError
from helpers.formats.files import drafted, shown, write_bytes
from helpers.workloads import load as load_workload

NAME = "model"  # as a server knows it
LONGEST = 256  # tokens, for MiniLM

_SMOLLM = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main"
_SMOLLM_FILES = {
    "model.safetensors": "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
    "config.json": "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
    "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
}
_THINGS = (
    "apples boats bridges cats clocks clouds coins forests horses lamps maps mirrors mountains "
    "pianos rivers roads robots shoes stars storms trains trees whales windows"
)


def fetched(url: str, sha256: str, name: str = f"{NAME}.onnx") -> Path:
    """With no `url`, it is a small built-in ONNX model."""
    if not url:
        path = project_root() / f"data/derived/scratch-model/{name}"
        write_bytes(path, load_workload("onnx").inner.content())
        return path
    path = project_root() / f"data/raw/external/models/{sha256[:12]}/{name}"
    if not path.is_file():
        try:
            with urllib.request.urlopen(url, timeout=60) as reply:
                content = reply.read()
        except OSError as error:
            raise InputError(f"{url}: {error}. Fetch it yourself to {shown(path)}.") from None
        if (found := hashlib.sha256(content).hexdigest()) != sha256:
            raise InputError(f"{url}: its SHA-256 is {found}, and {sha256} was expected.")
        write_bytes(path, content)
    return path


def token_lengths(count: int, seed: Any) -> Any:
    """Lognormal, with a median of 32."""
    return (
        np.random.default_rng(seed).lognormal(np.log(32), 0.7, count).clip(4, LONGEST).astype(int)
    )


def embedding_request(length: int, seed: Any, is_padded: bool) -> dict[str, Any]:
    """Random tokens. MLServer batches only requests of one shape, so its are padded with 0."""
    ids = np.random.default_rng(seed).integers(1000, 30_000, length).tolist()
    tensors = {"input_ids": ids, "attention_mask": [1] * length, "token_type_ids": [0] * length}
    if is_padded:
        tensors = {"input_ids": ids + [0] * (LONGEST - length)}
    return {
        "inputs": [
            {"name": name, "shape": [1, len(data)], "datatype": "INT64", "data": data}
            for name, data in tensors.items()
        ]
    }


def chats(count: int, seed: Any) -> list[dict[str, Any]]:
    """Short prompts of random words, each for a streamed reply of 2 to 5 tokens."""
    rng = np.random.default_rng(seed)
    prompts = [" ".join(rng.choice(_THINGS.split(), rng.integers(4, 8))) for _ in range(count)]
    return [
        {
            "messages": [{"role": "user", "content": f"Describe {prompt}"}],
            "max_tokens": int(rng.integers(2, 6)),
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        for prompt in prompts
    ]


def smollm() -> Path:
    """SmolLM2-135M-Instruct from its makers' own files, as GGUF with 8-bit weights."""
    files = [fetched(f"{_SMOLLM}/{name}", sha256, name) for name, sha256 in _SMOLLM_FILES.items()]
    if not (path := files[0].with_suffix(".gguf")).is_file():
        with drafted(path) as draft:
            _write_gguf(draft, files[0], *(json.loads(each.read_text()) for each in files[1:]))
    return path


def _write_gguf(path: Path, weights: Path, config: Any, tokenizer: Any) -> None:
    import gguf
    from safetensors import deserialize

    out = gguf.GGUFWriter(path, "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])

    vocabulary, special = tokenizer["model"]["vocab"], {x["id"] for x in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(sorted(vocabulary, key=vocabulary.get))
    out.add_token_types(
        [kinds.CONTROL if x in special else kinds.NORMAL for x in range(len(vocabulary))]
    )
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in deserialize(weights.read_bytes()):
        bfloat16 = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
        values = (bfloat16.astype(np.uint32) << 16).view(np.float32)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head, and the original its two halves.
            values = values.reshape(-1, 2, head // 2, values.shape[1]).swapaxes(1, 2)
            values = values.reshape(tensor["shape"])
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        its_name = names.get_name(name, try_suffixes=[".weight"])
        out.add_tensor(str(its_name), gguf.quantize(values, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
