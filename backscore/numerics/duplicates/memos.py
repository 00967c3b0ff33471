"""What is remembered about a text between refits, so that it need not be read again."""

import unicodedata
import zlib

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.duplicates.shingles import ShingleSets
from backscore.numerics.duplicates.words import scramble

PERMUTATIONS = 128
BANDS = 22  # of five or six rows: a pair at Jaccard 0.8 shares one with probability 0.999
PARITY_BITS = 1024
VERDICTS = 4

# Raise the number whenever a text's memo would change. Unicode's tables decide what a word is, so they count too.
VERSION = zlib.crc32(f"1 {unicodedata.unidata_version}".encode())

MEMO = np.dtype(
    [
        ("version", "<u4"),
        ("size", "<u4"),  # of the shingle set
        ("digest", "<u8"),  # of the shingle set
        ("bands", "<u4", BANDS),  # a hash of each band of the MinHash signature
        ("parity", "<u8", PARITY_BITS // 64),  # each shingle flips one bit
        ("verdicts", "<u8", VERDICTS),  # past exact comparisons: the other set's digest, the outcome in its last bit
    ]
)
Memos = NDArray[np.void]

_MULTIPLIERS = scramble(np.arange(1, PERMUTATIONS + 1, dtype=np.uint64)).astype(np.uint32) | np.uint32(1)
_BAND_STARTS = np.arange(BANDS) * PERMUTATIONS // BANDS


def blank_memos(count: int) -> Memos:
    return np.zeros(count, MEMO)


def summarise(sets: ShingleSets) -> Memos:
    memos = blank_memos(len(sets.sizes))
    memos["version"] = VERSION
    memos["size"] = sets.sizes
    memos["digest"] = np.add.reduceat(scramble(sets.hashes), sets.starts)
    memos["bands"] = _bands(sets)
    memos["parity"] = _parity(sets)
    return memos


def _bands(sets: ShingleSets) -> NDArray[np.uint32]:
    # The hashes are already uniform, so an odd multiplier is enough to permute them.
    hashes, starts = sets.hashes.astype(np.uint32), sets.starts
    signature = np.empty((PERMUTATIONS, len(starts)), np.uint32)
    for minima, multiplier in zip(signature, _MULTIPLIERS, strict=True):
        np.minimum.reduceat(hashes * multiplier, starts, out=minima)
    return np.add.reduceat(scramble(signature.astype(np.uint64)), _BAND_STARTS).astype(np.uint32).T


def _parity(sets: ShingleSets) -> NDArray[np.uint64]:
    bit = (sets.hashes >> np.uint64(32)) % np.uint64(PARITY_BITS)
    words = PARITY_BITS // 64
    word = np.repeat(np.arange(len(sets.sizes)) * words, sets.sizes) + (bit >> np.uint64(6)).astype(np.int64)
    parity = np.zeros(len(sets.sizes) * words, np.uint64)
    np.bitwise_xor.at(parity, word, np.uint64(1) << (bit & np.uint64(63)))
    return parity.reshape(-1, words)
