import signal


def main() -> None:
    # Until the command line is loaded there is nothing to clean up, and no call for a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from jaxfault import cli

    cli.main()


if __name__ == "__main__":
    main()
