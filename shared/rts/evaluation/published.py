"""The accuracies that Sood, Owsley, Hammond and Birnbaum (2007) report, to show beside ours."""

import msgspec


class Published(msgspec.Struct, frozen=True):
    table1: dict[str, dict[str, float]]  # By the domain trained on, then the domain tested on
    table2: dict[str, float]
    table3: dict[str, float]


PUBLISHED = Published(
    table1={
        "actors": {"actors": 0.7699},
        "colleges": {"colleges": 0.8211},
        "food": {"restaurants": 0.7714, "software": 0.4190},
        "movies": {"colleges": 0.4154},
        "restaurants": {"destinations": 0.7029},
        "software": {"electronics": 0.6800},
        "sports": {"music": 0.4161},
        "video_games": {"software": 0.6804},
    },
    table2={
        "human": 0.7860,
        "all_data": 0.6600,
        "ensemble": 0.6066,
        "similarity_queries": 0.6272,
        "paper": 0.7339,
    },
    table3={
        "actors": 0.7550,
        "books": 0.7281,
        "cars": 0.7436,
        "colleges": 0.7320,
        "destinations": 0.7526,
        "drinks": 0.7375,
        "electronics": 0.6847,
        "food": 0.6782,
        "movies": 0.7317,
        "music": 0.7659,
        "restaurants": 0.7598,
        "software": 0.7065,
        "sports": 0.6853,
        "video_games": 0.6838,
    },
)
