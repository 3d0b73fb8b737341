"""What gives rows their types. A table is a class, so mypy knows each column's name and type.

Statements run on plain connections, with no session: a row that was read is a plain value.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, TypeVar, cast

from sqlalchemy import (
    JSON,
    BigInteger,
    Connection,
    Dialect,
    Double,
    Integer,
    Select,
    Table,
    Text,
    TypeDecorator,
)
from sqlalchemy.orm import DeclarativeBase, InstrumentedAttribute, mapped_column

from bot.store.clock import NOW


class _UserText(TypeDecorator[str]):
    """Pasted logs hold NULs and half surrogates, which a database refuses."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and storable(value)


def storable(text: str) -> str:
    return text.replace("\0", " ").encode(errors="replace").decode()


ID = BigInteger().with_variant(Integer, "sqlite")
JSON_VALUE = JSON(none_as_null=True)

Key = Annotated[int, mapped_column(ID, primary_key=True)]
Large = Annotated[int, mapped_column(BigInteger)]
Now = Annotated[float, mapped_column(default=NOW)]
UserText = Annotated[str, mapped_column(_UserText)]
Changes = Mapping[InstrumentedAttribute[Any], object]
"""New values, by column."""
NO_CHANGES: Changes = {}


class Row(DeclarativeBase):
    __table__: ClassVar[Table]
    type_annotation_map: ClassVar = {str: Text, float: Double}


SomeRow = TypeVar("SomeRow", bound=Row)
Item = TypeVar("Item")
_PER_QUERY = 500


def all_rows(
    connection: Connection, query: Select[SomeRow], parameters: Mapping[str, object] | None = None
) -> Sequence[SomeRow]:
    return cast(Sequence[SomeRow], connection.execute(query, parameters).all())


def first_row(
    connection: Connection, query: Select[SomeRow], parameters: Mapping[str, object] | None = None
) -> SomeRow | None:
    return cast(SomeRow | None, connection.execute(query, parameters).first())


def one_row(
    connection: Connection, query: Select[SomeRow], parameters: Mapping[str, object] | None = None
) -> SomeRow:
    return cast(SomeRow, connection.execute(query, parameters).one())


def in_parts(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """For `IN` lists, since a statement takes only so many parameters."""
    return (items[at : at + _PER_QUERY] for at in range(0, len(items), _PER_QUERY))


def by_name(changes: Changes) -> dict[str, object]:
    """For a statement that was built once: building one costs more than running it."""
    return {column.key: value for column, value in changes.items()}
