"""The two releases of Keras that a model moves between, and the record of what that changed."""

from dataclasses import dataclass, field

from packaging.version import Version

from sixways.runtimes.protocol import Hello

_NAMED = 4


@dataclass
class Move:
    source: Version
    target: Version
    hello: Hello
    _noted: dict[str, dict[str, None]] = field(default_factory=dict)

    def crosses(self, version: str) -> bool:
        return (self.source >= Version(version)) != (self.target >= Version(version))

    def takes(self, class_name: str, argument: str = "trainable") -> bool:
        if class_name == "GlobalAveragePooling1D":
            class_name = "GlobalMaxPooling1D"  # the same arguments, which Keras 2 hides in **kwargs
        return argument in self.hello.layers.get(class_name, ())

    def note(self, change: str, name: str) -> None:
        self._noted.setdefault(change, {})[name] = None

    def changes(self) -> list[str]:
        sentences = []
        for change, noted in self._noted.items():
            more = f" and {len(noted) - _NAMED} more" if len(noted) > _NAMED else ""
            sentences.append(f"{change}: {', '.join(list(noted)[:_NAMED])}{more}.")
        return sentences
