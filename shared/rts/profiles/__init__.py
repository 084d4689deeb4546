"""The profiles. Each fills in the five stages in its own way, behind one interface."""

from rts.profiles.base import Profile
from rts.profiles.learned import LearnedProfile
from rts.profiles.paper import PaperProfile
from rts.profiles.two_models import TwoModelProfile
from rts.records import ProfileName

LEARNED: dict[ProfileName, LearnedProfile] = {"rts": TwoModelProfile(), "fast": LearnedProfile()}
PROFILES: dict[ProfileName, Profile] = {**LEARNED, "paper": PaperProfile()}
