"""Holds the proposals in a JSON file to DataHub's own classes, and prints how many there were of each aspect."""
import collections
import json
import sys

from datahub.emitter.serialization_helper import post_json_transform, pre_json_transform
from datahub.metadata import schema_classes as classes
from datahub.metadata.urns import Urn
from datahub.specific.dataset import DatasetPatchBuilder


def has_all(made, sent):
    """The classes drop a field that they do not know, and add defaults."""
    if isinstance(sent, dict):
        return all(key in made and has_all(made[key], part) for key, part in sent.items())
    if isinstance(sent, list):
        return len(made) == len(sent) and all(map(has_all, made, sent))
    return made == sent


def patch_of_sdk(urn, aspect, step):
    builder = DatasetPatchBuilder(urn)
    name = step["path"].strip("/").split("/")[-1]
    if aspect == "globalTags":
        builder.add_tag(classes.TagAssociationClass(name)) if step["op"] == "add" else builder.remove_tag(name)
    elif step["op"] == "add":
        builder.set_structured_property(name, [each.get("string") or float(each["double"]) for each in step["value"]["values"]])
    else:
        builder.remove_structured_property(name)
    return json.loads(builder.build()[0].aspect.value)


counts = collections.Counter()
with open(sys.argv[1], encoding="utf-8") as file:
    proposals = json.load(file)
for proposal in proposals:
    urn, aspect, sent = proposal["entityUrn"], proposal["aspectName"], json.loads(proposal["aspect"]["value"])
    envelope = {**proposal, "aspect": {**proposal["aspect"], "value": proposal["aspect"]["value"].encode()}}
    assert classes.MetadataChangeProposalClass.from_obj(envelope).validate(), proposal
    assert Urn.from_string(urn).entity_type == proposal["entityType"], urn
    assert aspect in classes.KEY_ASPECTS[proposal["entityType"]].ASPECT_INFO["entityAspects"], proposal
    if proposal["changeType"] == "PATCH":
        assert sent == patch_of_sdk(urn, aspect, sent["patch"][0]), sent
    else:
        made = classes.ASPECT_NAME_MAP[aspect].from_obj(post_json_transform(sent))
        assert made.validate() and has_all(pre_json_transform(made.to_obj()), sent), sent
    counts[aspect] += 1
print(json.dumps(counts))
