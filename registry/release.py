"""The release number.

A record names the release that wrote it. Its page and sentences are compared word for word only by that
same release, so raise the number whenever either changes.
"""

VERSION = "0.1.0"
