"""The list of commands in --help: by task, and with no line cut short."""

from typing import Any

from typer.core import TyperGroup

_TASKS = {
    "Get started": ("demo", "init", "try", "import", "apply"),
    "Score tickets": ("run", "status", "pause", "resume", "retry"),
    "Get answers": ("count", "report", "export", "thresholds"),
    "Label tickets, and check the probabilities": ("labels", "refit", "release", "maps", "audit"),
    "Choose a model or a wording": ("compare", "not-finetuned"),
    "Connect people and apps": ("serve", "tokens"),
    "Operate": ("worker", "scheduler", "db", "forget"),
}


class CommandsByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for task, names in (_TASKS if ctx.parent is None else {"Commands": tuple(self.commands)}).items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])
