"""The names of the consensus methods, for those that check a name without loading the engine."""

from typing import Literal, get_args

MethodName = Literal["auto", "em", "majority", "unanimous", "weighted", "borda", "bks"]
METHOD_NAMES: tuple[MethodName, ...] = get_args(MethodName)
