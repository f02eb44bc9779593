"""Collision warnings on simulated conflicts, their safe twins and harmless traffic, as Markdown tables.

python benchmarks/conflicts.py [--pairs 50] [--tuning] [--any-phase] [--rig NAME] [--model dbn.json]

The networks are fitted on other scenarios (simulator/scenarios.py and encounters.py). Thresholds were chosen on the
`--tuning` seeds.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from measure import heading, row

from roadwitness.risk.network import HORIZON_S
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.simulator.conflicts import HARMLESS, PAIRS, UNDECIDABLE
from roadwitness.simulator.rig import Rig
from roadwitness.training.examples import actors_of
from roadwitness.training.trials import Trial, trials
from roadwitness.values.objects import Risk

TUNING_SEED, MEASURING_SEED = 5 * 10**9, 6 * 10**9  # Beyond any that `roadwitness train` draws.
PI_LATENCY_S = 0.3
RIGS = {
    "stereo, 10 Hz": (Rig(imu_hz=20), 0.0),
    "mono, 10 Hz": (Rig(imu_hz=20, baseline_m=0), 0.0),
    **{
        f"Pi {name}, {rate_hz} Hz": (Rig(imu_hz=20, baseline_m=baseline_m, camera_hz=rate_hz), PI_LATENCY_S)
        for name, baseline_m in (("stereo", 0.5), ("mono", 0))
        for rate_hz in (5, 3)
    },
}
PLAIN_TTC_S = 2.0
BANDS = (0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 1.001)


@dataclass
class Score:
    passed: dict[tuple[str, bool], list[tuple[bool, bool]]] = field(default_factory=lambda: defaultdict(list))
    """By family and whether it is the conflict: whether the product passed, and whether the plain threshold did."""
    leads_s: list[float] = field(default_factory=list)
    forecasts: list[tuple[float, bool, bool]] = field(default_factory=list)
    """For each track and frame: the probability, whether the plain threshold foresees an impact, and the truth."""

    def add(self, trial: Trial, stage: RiskStage, latency_s: float) -> None:
        risks, alarms = trial.assess(stage)
        drive, plain = trial.drive, []
        for frame, assessed in zip(trial.frames, risks, strict=True):
            if frame.objects:
                truth = drive.world.on_collision_course(drive.seconds(frame.stamp_ns), HORIZON_S)
                for index, (risk, hit) in enumerate(zip(assessed.objects, truth[actors_of(frame, drive)], strict=True)):
                    plain += [(frame, index)] * (plain_ttc_s(risk) <= PLAIN_TTC_S + latency_s)
                    if trial.family in PAIRS:
                        self.forecasts.append((risk.collision_probability, plain_ttc_s(risk) <= HORIZON_S, hit))
        outcome = trial.passed(alarms, latency_s), trial.passed(plain, latency_s)
        self.passed[trial.family, trial.is_conflict].append(outcome)
        if trial.is_conflict:
            self.leads_s.append(max(drive.world.impact_s - trial.warned_s(alarms, latency_s), 0))

    def counts(self, families: Iterable[str], *, conflicts: bool) -> list[str]:
        """Conflicts warned in time, or safe cases warned: by the product, and by the plain threshold."""
        passed = np.array([item for family in families for item in self.passed[family, conflicts]])
        return [f"{count}/{len(passed)} ({count / len(passed):.1%})" for count in (passed == conflicts).sum(axis=0)]

    def reliability(self) -> list[tuple[int, float, float]]:
        """For each band of the probability: how many forecasts, their mean, and how often they came true."""
        probability, _, truth = np.array(self.forecasts).T
        bands = [np.digitize(probability, BANDS) == band for band in range(1, len(BANDS))]
        return [(band.sum(), probability[band].mean(), truth[band].mean()) for band in bands if band.any()]


def plain_ttc_s(risk: Risk) -> float:
    """Gap over closing speed, for what is in the vehicle's path now."""
    closing = risk.path_clearance_m < 0 < risk.closing_speed_m_s and risk.gap_m > 0
    return risk.gap_m / risk.closing_speed_m_s if closing else math.inf


def measure(name: str, seeds: range, model: str, *, any_phase: bool) -> Score:
    (rig, latency_s), score = RIGS[name], Score()
    stage = RiskStage(RiskParams(model=model, latency_s=latency_s))
    for number, seed in enumerate(seeds):
        shifted = replace(rig, camera_phase=number / len(seeds)) if any_phase else rig
        for trial in trials([*PAIRS, *HARMLESS, *UNDECIDABLE], range(seed, seed + 1), shifted):
            score.add(trial, stage, latency_s)
    return score


def report(scores: dict[str, Score]) -> None:
    heading("Rig", "Warned in time", "Plain TTC", "Twins warned", "Plain TTC", "Harmless warned", "Median lead, s")
    for name, score in scores.items():
        counts = (*score.counts(PAIRS, conflicts=True), *score.counts(PAIRS, conflicts=False))
        row(name, *counts, score.counts(HARMLESS, conflicts=False)[0], f"{np.median(score.leads_s):.2f}")
    heading("Warned in time; safe cases warned", *scores)
    for family in (*PAIRS, *HARMLESS, *UNDECIDABLE):
        kinds = (True, False) if family in PAIRS else (False,)
        cells = ([score.counts([family], conflicts=kind)[0].split()[0] for kind in kinds] for score in scores.values())
        row(family, *map("; ".join, cells))
    heading("Rig", "Brier score", "Plain TTC", "Calibration error", "Forecast → came true, by band")
    for name, score in scores.items():
        (probability, plain, truth), bands = np.array(score.forecasts).T, score.reliability()
        error = sum(count * abs(mean - rate) for count, mean, rate in bands) / len(truth)
        figures = (np.mean((probability - truth) ** 2), np.mean((plain - truth) ** 2), error)
        row(name, *(f"{x:.3f}" for x in figures), ", ".join(f"{mean:.2f} → {rate:.2f}" for _, mean, rate in bands))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=50, help="of each family")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--any-phase", action="store_true", help="spread the frames' timing, which is else the same")
    parser.add_argument("--rig", action="append", choices=RIGS)
    parser.add_argument("--model", default="")
    options = parser.parse_args()
    first = TUNING_SEED if options.tuning else MEASURING_SEED
    seeds = range(first, first + options.pairs)
    report({name: measure(name, seeds, options.model, any_phase=options.any_phase) for name in options.rig or RIGS})


if __name__ == "__main__":
    main()
