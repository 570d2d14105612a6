from rocstack.cli.views.relatives import relatives_command

command = relatives_command(
    "rdeps",
    users=True,
    refused=[],
    text="""List the components that need these, in build order.

    With --sources or --suite, they are Debian source packages.

    \b
    Examples:
      rocstack rdeps device-libs
      rocstack rdeps hip --graph rocm-7.2 --direct
      rocstack rdeps --suite sid libamdhip64-dev --direct
    """,
)
