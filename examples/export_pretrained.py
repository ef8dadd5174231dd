"""Download a Hugging Face classifier of texts or images, and export it to a folder that Harsanyi can load.

pip install torch transformers onnxscript
python examples/export_pretrained.py distilbert/distilbert-base-uncased-finetuned-sst-2-english sst2
python examples/export_pretrained.py microsoft/resnet-50 resnet --images
"""

import argparse
from pathlib import Path

import torch
import transformers


def export(name, folder, images=False):
    folder.mkdir(parents=True, exist_ok=True)
    if images:
        model = transformers.AutoModelForImageClassification.from_pretrained(name)
        inputs, axes = {"pixel_values": torch.zeros(2, 3, 224, 224)}, {0: "batch"}
    else:
        model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        tokenizer.save_pretrained(folder)
        encoded = tokenizer(["a short one", "and a somewhat longer one"], padding=True, return_tensors="pt")
        inputs = {key: encoded[key] for key in ("input_ids", "attention_mask")}
        axes = {0: "batch", 1: "tokens"}
    model.config.save_pretrained(folder)
    shapes = dict.fromkeys(inputs, axes)
    torch.onnx.export(
        model.eval(), (), folder / "model.onnx", kwargs=inputs, dynamic_shapes=shapes, output_names=["logits"]
    )
    return folder / "model.onnx"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", action="store_true")
    export(**vars(parser.parse_args()))
