"""One file that holds many inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from facekit.batch.sources.places import stamp_of
from facekit.errors import ImageError, error_text
from facekit.faces.origin import Origin
from facekit.media.inputs import Input


@dataclass(frozen=True)
class SourceOptions:
    image_column: str | None = None
    kept_columns: tuple[str, ...] = ()
    follows_urls: bool = False


@dataclass(frozen=True)
class Unread:
    """A member's bytes, which can be had only until the next member is taken."""

    read: Callable[[], bytes]


@dataclass(frozen=True)
class Container(ABC):
    """It holds nothing open, so it can be sent to a worker."""

    location: str  # a path or a URL
    output_name: str
    options: SourceOptions
    shard: tuple[int, int] = (0, 1)  # every Nth member, from the Ith

    @abstractmethod
    def _members(self, stamp: str, names_only: bool) -> Iterator[Input]: ...

    def members(self, names_only: bool = False) -> Iterator[Input]:
        """In the file's order. If the file is damaged, the last is an error under its own name."""
        stamp, (index, count) = stamp_of(self.location), self.shard
        try:
            yield from islice(self._members(stamp, names_only), index, None, count)
        except Exception as error:  # the readers of archives and tables share no narrower base
            if index == 0:
                fault = ImageError(f"damaged or cut short: {error_text(error)}")
                yield Input(self.location, fault, Origin(stamp, self.output_name))


def read_now(item: Input) -> Input:
    if not isinstance(item.content, Unread):
        return item
    try:
        return replace(item, content=item.content.read())
    except ImageError as error:
        return replace(item, content=error)
    except Exception as error:
        return replace(item, content=ImageError(f"cannot unpack: {error_text(error)}"))
