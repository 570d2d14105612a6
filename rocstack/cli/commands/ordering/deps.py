from rocstack.cli.views.relatives import relatives_command

command = relatives_command(
    "deps",
    users=False,
    refused=["--container"],
    text="""List the components that these need, in build order.

    With --sources or --suite, they are Debian source packages.

    \b
    Examples:
      rocstack deps rocr-runtime
      rocstack deps hipblaslt --graph rocm-7.2 --direct
      rocstack deps --suite sid rccl --direct
    """,
)
