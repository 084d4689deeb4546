"""The profiles. Each fills in the five stages in its own way, behind one interface."""

from rts.profiles.base import Profile
from rts.profiles.cascade import CascadeProfile
from rts.profiles.learned import LearnedProfile
from rts.profiles.paper import PaperProfile
from rts.records import ProfileName

PROFILES: dict[ProfileName, Profile] = {
    "rts": CascadeProfile(),
    "fast": LearnedProfile(),
    "paper": PaperProfile(),
}
