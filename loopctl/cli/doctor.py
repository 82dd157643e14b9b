import click


@click.command()
def doctor() -> None: ...


@click.command()
def completion() -> None: ...
