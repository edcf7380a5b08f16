"""Loading what a run's options name, once, and before any work is done."""

from pathlib import Path

from tamis.options import FetchOptions, PluginOptions, listed


def load_user_files(options: PluginOptions) -> None:
    if isinstance(options, FetchOptions) and (options.header or options.cookies or options.netrc):
        from tamis.inputs.logins import Logins, with_header_files

        options.header = with_header_files(listed(options.header))
        if options.cookies or options.netrc:
            cookies = Path(options.cookies) if options.cookies else None
            options.logins = Logins.read(cookies, options.netrc)
    if options.plugin is not None:
        from tamis.plugins import load_plugin

        options.hooks = load_plugin(options.plugin)
