"""Keys, the owner's and a witness's. Each is on a line of its own, to be copied."""

from registry_cli.screen import Screen, quoted
from registry_cli.views.words import Document


def _pair(screen: Screen, found: Document) -> None:
    screen.say("The public key. Announce it where others can find it and see the date:")
    screen.verbatim(found["key"], "strong", 2)
    screen.say("The private key. Back it up, since nothing can be logged without it:")
    screen.verbatim(found["file"], indent=2)


def created(screen: Screen, found: Document) -> None:
    screen.heading(f"Created {found['origin']} in {found['path']}.")
    _pair(screen, found)
    if found["offline"]:
        screen.say(
            "It is offline: no call can be prospective until `registry stamp --tsa URL` names an authority. "
            "`registry stamp --help` lists the public ones."
        )
    else:
        screen.say("Timestamps will come from these authorities, who see only a hash:")
        for url in found["authorities"]:
            screen.verbatim(url, indent=2)
    screen.next("append the history of your data", "append DATASET FILE")


def key(screen: Screen, found: Document, *, rotated: bool = False) -> None:
    screen.heading(f"{found['origin']} has a new key." if rotated else found["origin"])
    _pair(screen, found)
    if found["earlier"]:
        screen.say("Earlier keys, oldest first. Each vouches for all that came after it:")
        for earlier in found["earlier"]:
            screen.verbatim(earlier, indent=2)
    screen.next("for a backup or a scheduled job, print the private key", "key export")


def witness_added(screen: Screen, found: Document) -> None:
    screen.heading(f"Added the witness {found['name']}.")
    screen.say(
        "It is asked to cosign whenever the authorities are asked. Readers pass its key to `verify --witness`."
    )
    screen.next("have it cosign the log now", "stamp")


def witness_key(screen: Screen, found: Document) -> None:
    screen.say("This witness's public key, for owners and their readers:")
    screen.verbatim(found["key"], "strong", 2)
    screen.next(
        "cosign an owner's log, given their key", "witness serve --port 7380 --allow KEY", local=False
    )


def witness_serving(screen: Screen, found: Document) -> None:
    screen.heading(f"Listening at {found['url']}. Stop with Ctrl-C.")
    screen.next("each owner adds this witness", f"witness add URL --key {quoted(found['key'])}", local=False)
