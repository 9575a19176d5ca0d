import base64
import hashlib
import json

import pytest

from registry.errors import VerificationError
from registry.ledger.merkle import EMPTY_ROOT, Tree, leaf_hash, verify_consistency, verify_inclusion
from support import shared

LEAVES = [f"leaf {number}".encode() for number in range(70)]
TREE = Tree(LEAVES)
OTHER = hashlib.sha256(b"other").digest()


def root_by_definition(leaves):
    if len(leaves) < 2:
        return hashlib.sha256(b"\0" + leaves[0] if leaves else b"").digest()
    split = max(2**power for power in range(10) if 2**power < len(leaves))
    halves = root_by_definition(leaves[:split]) + root_by_definition(leaves[split:])
    return hashlib.sha256(b"\1" + halves).digest()


def spoiled(proof):
    """The proof with each hash changed, dropped and cut short, and with one added at either end."""
    for at, part in enumerate(proof):
        for instead in ([OTHER], [], [part[:-1]]):
            yield proof[:at] + instead + proof[at + 1 :]
    yield [*proof, OTHER]
    yield [OTHER, *proof]


def test_every_prefix_has_the_root_that_the_rfc_defines():
    for size in range(len(LEAVES) + 1):
        assert TREE.root(size) == Tree(LEAVES[:size]).root() == root_by_definition(LEAVES[:size])


@pytest.mark.parametrize("start", [0, 1, 2, 3, 7, 8, 21])
def test_appending_equals_building_at_once(start):
    tree = Tree(iter(LEAVES[:start]))
    for size, leaf in enumerate(LEAVES[start:], start + 1):
        tree.append(leaf)
        assert (tree.size, tree.root()) == (size, TREE.root(size))


def test_every_inclusion_proof_holds_and_no_spoiled_one_does():
    for size in range(1, 41):
        for index in range(size):
            leaf, root, proof = leaf_hash(LEAVES[index]), TREE.root(size), TREE.inclusion_proof(index, size)
            verify_inclusion(index, size, leaf, root, proof)
            for false in [
                *((index, size, leaf, root, each) for each in spoiled(proof)),
                *((wrong, size, leaf, root, proof) for wrong in (-1, index + 1, size)),
                (index, size, OTHER, root, proof),
                (index, size, leaf, OTHER, proof),
                (index, size * 2, leaf, root, proof),
            ]:
                with pytest.raises(VerificationError):
                    verify_inclusion(*false)


def test_every_consistency_proof_holds_and_no_spoiled_one_does():
    for new in range(1, 41):
        for old in range(1, new + 1):
            roots, proof = (TREE.root(old), TREE.root(new)), TREE.consistency_proof(old, new)
            verify_consistency(old, new, *roots, proof)
            for false in [
                *((old, new, *roots, each) for each in spoiled(proof)),
                *((wrong, new, *roots, proof) for wrong in (-1, 0, new + 1)),
                (old, new, OTHER, roots[1], proof),
                (old, new, roots[0], OTHER, proof),
                (old, new * 2, *roots, proof),
            ]:
                with pytest.raises(VerificationError):
                    verify_consistency(*false)


def test_every_log_extends_the_empty_one_without_a_proof():
    assert TREE.consistency_proof(0, 9) == []
    verify_consistency(0, 9, EMPTY_ROOT, TREE.root(9), [])
    for false in [(0, 9, EMPTY_ROOT, TREE.root(9), [OTHER]), (0, 0, OTHER, OTHER, [])]:
        with pytest.raises(VerificationError):
            verify_consistency(*false)


def test_a_fork_cannot_prove_that_it_extends_the_log():
    for changed in range(13):
        fork = Tree([*LEAVES[:changed], b"changed", *LEAVES[changed + 1 : 30]])
        with pytest.raises(VerificationError, match="does not show"):
            verify_consistency(13, 30, TREE.root(13), fork.root(), fork.consistency_proof(13, 30))


def test_sizes_outside_the_tree_rejected():
    for method, *arguments in [
        (TREE.root, 71),
        (TREE.root, -1),
        (TREE.inclusion_proof, 5, 5),
        (TREE.inclusion_proof, 0, 71),
        (TREE.consistency_proof, 6, 5),
        (TREE.consistency_proof, 5, 71),
    ]:
        with pytest.raises(VerificationError):
            method(*arguments)


def test_published_rfc_6962_vectors():
    def cases(name):
        return json.loads(shared(f"vectors/rfc6962/{name}.json").read_text())

    def hashes(*texts):
        return [base64.b64decode(text) for text in texts]

    tree = Tree(map(bytes.fromhex, cases("roots")["leaves_hex"]))
    assert [tree.root(size).hex() for size in range(9)] == cases("roots")["root_hex_by_size"]
    for case in cases("inclusion"):
        place, proof = (case["leafIdx"], case["treeSize"]), hashes(*case["proof"] or [])
        assert tree.inclusion_proof(*place) == proof
        verify_inclusion(*place, *hashes(case["leafHash"], case["root"]), proof)
    for case in cases("consistency"):
        sizes, proof = (case["size1"], case["size2"]), hashes(*case["proof"] or [])
        assert tree.consistency_proof(*sizes) == proof
        verify_consistency(*sizes, *hashes(case["root1"], case["root2"]), proof)
