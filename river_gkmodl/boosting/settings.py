"""The constants of boosting. Users set none of them, and a test or a trial may replace one."""

from __future__ import annotations

import dataclasses


@dataclasses.dataclass(frozen=True, slots=True)
class Settings:
    # Each new tree makes all earlier ones fade, by one part in the ensemble's *memory*. That takes
    # the place of early stopping: what the rows do not keep confirming fades away.
    shortest_memory: float = 100
    longest_memory: float = 400
    memories_kept: float = 3  # the oldest tree then weighs 5%
    # The trees of one memory are grown while this share of the store is new. Less takes time. By
    # row it is more, as the MODL tree and the levels follow each row meanwhile.
    turnover: float = 0.4
    turnover_by_row: float = 0.65
    # The share of Newton's step that a tree takes. It overshoots sooner on classes.
    rate: float = 0.3
    class_rate: float = 0.22
    # Beyond so many rows, the fit gets closer with their square root: first by a longer *step
    # multiplier*, which is fewer trees with larger steps from larger samples, and then by a longer
    # memory.
    ample_rows: float = 100_000
    largest_step_multiplier: float = 2.3
    # The memory also grows, by this many e-folds in a memory, while the rows not yet learned show
    # more than that share of what fading takes from the scores.
    closing_rate: float = 2
    shown_share: float = 0.65

    # A split pays a share of its description length. It can be far below 1, as a tree takes a small
    # step. The share follows the calibration slope on rows not yet learned: scores that must be
    # shrunk are overfitted. Fading alone asks for a slope above 1.
    first_penalty: float = 0.07
    lowest_penalty: float = 0.04
    highest_penalty: float = 0.25  # as a drift lowers the slope too
    penalty_rate: float = 0.05  # more settles sooner, and overshoots

    # A split that a sample chose is undone unless all rows confirm it, at this penalty in
    # variances.
    pruning_penalty: float = 1
    # A large step is seldom made good by later trees. So each step multiplier beyond the first
    # costs a split so many of its own rows' variances, and one on a pair of columns so many nats.
    step_penalty: float = 3
    pair_penalty: float = 1
    refining_penalty: float = 0.5  # for moving a cut off the sample's coarser grid

    # The rows that choose a tree's splits. One call of `learn_one` must stay short.
    fewest_sampled: float = 4500
    fewest_sampled_by_row: float = 3000
    sampled_share: float = 1 / 16  # times the step multiplier, squared
    most_sampled: float = 2**19
    most_sampled_by_row: float = 2**15
    rows_per_leaf: float = 36  # of that sample. Fewer fits closer, and takes time
    most_leaves: int = 1024
    most_slots: int = 2048  # in a histogram
    most_pairs: int = 12  # of columns that one tree may split on. More takes time
    # The share of the trees that may split on a timeline. It can stand in for last year's season,
    # which the month would carry into next year.
    timeline_share: float = 0.05

    quiet_margin: float = 48  # rows with less than the usual noise over this count for more
    fewest_for_means: int = 5  # categories; a tree can tell fewer apart by their codes alone
    finds_ids: bool = True  # among the numbers
    drops_passing_ids: bool = True
    hidden_share: float = 1 / 16  # of the rows at most, whose IDs are taken for new ones
    # The weight that contradicted rows lose, as its logarithm per nat of a row's disagreement.
    forgetting: float = 2
    links_duplicates: bool = True

    # The most of the booster's memory that each part takes. The store has what they leave.
    trees_share: float = 0.25
    scratch_share: float = 0.2
    vocabulary_share: float = 0.15
    latest_share: float = 0.06
    duplicates_share: float = 0.06

    # Of a long frame, about this many rows in each e-fold also teach the MODL tree and the stack.
    examined_rows: float = 16_384
    # A frame ends with so many memories of trees, times the share of the store that it brought.
    closing_memories: float = 1

    has_tree: bool = True  # as a member of the stack
    has_offsets: bool = True
    most_keys: int = 10
    follows_latest: bool = True  # with the offsets, the levels and weights for what was served
    holds_out: bool = True
    tests_forward: bool = True
