"""The command line as typer reads it, with its help and its complaints about usage."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from isotok import __version__
from isotok.cli.parameters import Argument, Option
from isotok.cli.terminal import warn

Commands = Mapping[str, Callable[..., None]]


def parse_and_run(commands: Commands, args: list[str]) -> int | None:
    try:
        status: int | None = _app(commands)(args, prog_name="isotok", standalone_mode=False)
    except typer.TyperException as error:
        command = f"isotok {args[0]}" if args[0] in commands else "isotok"
        warn(f"{error.format_message()} See {command} --help.")
        return error.exit_code
    return status


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of several tokenizers for a command that takes one, the last would win in silence."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        if sum("--tokenizer" in option.opts and not option.multiple for option in given) > 1:
            ctx.fail("This command takes one tokenizer; run it once for each.")
        return super().parse_args(ctx, args)


def _app(commands: Commands) -> typer.Typer:
    # Without a markup mode, brackets in help texts and messages are printed as they are.
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_isotok)
    for name, run in commands.items():
        app.command(name, cls=_Command)(_for_typer(run))
    return app


def _for_typer(run: Callable[..., None]) -> Callable[..., None]:
    @wraps(run)
    def command(**keywords: Any) -> None:
        run(**keywords)

    signature = inspect.signature(run)
    command.__annotations__ = {name: _declared(old) for name, old in run.__annotations__.items()}
    parameters = [
        parameter.replace(annotation=command.__annotations__[name])
        for name, parameter in signature.parameters.items()
    ]
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


def _declared(annotation: Any) -> Any:
    match getattr(annotation, "__metadata__", ()):
        case [Option(names=names, settings=settings)]:
            return Annotated[annotation.__origin__, typer.Option(*names, **settings)]
        case [Argument(settings=settings)]:
            return Annotated[annotation.__origin__, typer.Argument(**settings)]
    return annotation


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"isotok {__version__}")
        raise typer.Exit


def _isotok(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Exact, fast LLM tokenizers for every language: encode, measure and mend."""
