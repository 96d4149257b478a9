"""The figures beside their goals, as Markdown."""


class Table:
    def __init__(self, peers):
        self.peers = peers
        self._print("", "FlowState", *(peer.name for peer in peers), "Best peer / FlowState", "Goal", "Result")
        print("|---" * (len(peers) + 5) + "|")

    def times_as_fast(self, name, ours, theirs, goal):
        ratio = min(theirs[peer] for peer in self.peers) / ours
        self._row(name, ours, theirs, "ms", ratio, f"{goal} times as fast", ratio >= goal)

    def faster_than_python(self, name, ours, theirs):
        ratio = min(theirs[peer] for peer in self.peers if peer.in_python) / ours
        in_python = {peer: figure for peer, figure in theirs.items() if peer in self.peers and peer.in_python}
        self._row(name, ours, in_python, "ms", ratio, "faster than each Python peer", ratio > 1)

    def under(self, name, ours, limit, unit, theirs=None):
        ratio = min(theirs.values()) / ours if theirs else None
        self._row(name, ours, theirs or {}, unit, ratio, f"under {limit} {unit}", ours < limit)

    def within(self, name, ours, smaller, goal):
        said = f"within {goal} times {smaller:.1f} ms: it is {ours / smaller:.2f}"
        self._row(name, ours, {}, "ms", None, said, ours / smaller <= goal)

    def _row(self, name, ours, theirs, unit, ratio, goal, met):
        def shown(figure):
            return "" if figure is None else f"{figure:,.{2 if figure < 1 else 1}f} {unit}"

        figures = map(shown, [ours, *map(theirs.get, self.peers)])
        self._print(name, *figures, f"{ratio:.2f}" if ratio else "", goal, "met" if met else "not met")

    def _print(self, *cells):
        print(f"| {' | '.join(cells)} |", flush=True)
