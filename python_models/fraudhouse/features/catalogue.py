"""Every feature of a project: the built-in ones, the user's, and those of a model's keys."""

from collections.abc import Iterable
from functools import lru_cache

from fraudhouse.features.built_in import built_in_features, key_features
from fraudhouse.features.keys import Key, key_behind
from fraudhouse.features.own import own_features
from fraudhouse.features.phrases import Feature
from fraudhouse.settings import Settings
from fraudhouse.settings.features import FeatureSettings

_DECIDING = {*FeatureSettings.model_fields, "lookback_days"}


def features_of(settings: Settings, keys: Iterable[Key] = ()) -> dict[str, Feature]:
    """By their columns in `fh_features`. `keys` are those that a model has found."""
    settings_json = settings.model_dump_json(include=_DECIDING)
    features = _features_of(settings_json)
    for key in keys:
        features = features | _features_of_key(settings_json, key)
    return features


def feature_named(name: str, settings: Settings) -> Feature | None:
    """The declared feature of this name, whichever model's key it may belong to."""
    settings_json = settings.model_dump_json(include=_DECIDING)
    return _features_of(settings_json).get(name) or _key_feature(settings_json, name)


@lru_cache(maxsize=4)
def _features_of(settings_json: str) -> dict[str, Feature]:
    settings = Settings.model_validate_json(settings_json)
    built_in = {feature.name: feature for feature in built_in_features(settings)}
    return built_in | {feature.name: feature for feature in own_features(settings, built_in)}


@lru_cache(maxsize=64)
def _features_of_key(settings_json: str, key: Key) -> dict[str, Feature]:
    settings = Settings.model_validate_json(settings_json)
    return {feature.name: feature for feature in key_features(key, settings)}


@lru_cache(maxsize=1024)
def _key_feature(settings_json: str, name: str) -> Feature | None:
    key = key_behind(name, Settings.model_validate_json(settings_json))
    return _features_of_key(settings_json, key).get(name) if key else None
