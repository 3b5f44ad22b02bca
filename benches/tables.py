"""Markdown tables, printed a row at a time."""


def table(*header):
    print("\n|", " | ".join(header), "|\n|---" + "|--:" * (len(header) - 1) + "|")
    return lambda *cells: print("|", " | ".join(map(str, cells)), "|", flush=True)
