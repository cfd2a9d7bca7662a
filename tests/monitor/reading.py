"""Measures what a reader gets of a page, on a screen and on paper."""

import re
import zlib

_FAULTS = r"""() => {
    const faults = [], range = document.createRange(), width = document.documentElement.clientWidth;
    if (document.documentElement.scrollWidth > width) faults.push("The page scrolls sideways");
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const node = texts.currentNode, words = node.data.trim();
        range.selectNodeContents(node);
        const box = range.getBoundingClientRect();
        if (!words || !box.width) continue;
        const frame = node.parentElement.closest(".chart, .tile, td, body").getBoundingClientRect();
        const edge = Math.min(frame.right, width);
        if (box.left < frame.left - 1 || box.right > edge + 1) faults.push(`Cut: ${words}`);
        const cell = node.parentElement.closest("td.lead");
        if (cell && width < 500 && cell.clientWidth < 300) faults.push(`Squeezed: ${words}`);
        for (const word of node.data.matchAll(/\b(\d[\d,.]*\d|[A-Za-z]+)\b/g)) {
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            if (range.getClientRects().length > 1) faults.push(`Broken: ${word[0]}`);
        }
    }
    return faults;
}"""
_OPERATORS = re.compile(rb"^(q|Q)$|^(\S+) \S+ \S+ \S+ \S+ \S+ cm$|^/\w+ (\S+) Tf$", re.MULTILINE)


def layout_faults(page):
    """Text that is cut off or squeezed, and numbers and words that break across lines."""
    return page.evaluate(_FAULTS)


def printed_sizes(page, paper="A4"):
    """The size in points of each run of text in the PDF, after any shrinking to fit the paper."""
    sizes = []
    streams = re.findall(
        rb"FlateDecode[^>]*>> stream\n(.*?)\nendstream", page.pdf(format=paper), re.S
    )
    for content in map(zlib.decompress, streams):
        scales = [1.0]
        for stack, scale, size in _OPERATORS.findall(content if b" Tf\n" in content else b""):
            if stack:
                scales = [*scales, scales[-1]] if stack == b"q" else scales[:-1]
            elif scale:
                scales[-1] *= abs(float(scale))
            else:
                sizes.append(float(size) * scales[-1])
    return sizes
