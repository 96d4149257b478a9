from memory.models.attachments import Attachment
from memory.models.base import Journaled, journaled_models
from memory.models.bookkeeping import BulkJob, Counter, Format, Leftover, LogPosition, RecentWrite, Unsettled
from memory.models.capture import Capture, CapturedCommit
from memory.models.conflicts import Conflict
from memory.models.derived import FormerFile, NamedFile, Revision, Vector, Word
from memory.models.folders import Folder
from memory.models.journal import Change, Event, RowChange
from memory.models.knowhow import Method, Note, Skill, Variable
from memory.models.links import Alert, Link, LinkType
from memory.models.mutes import Mute
from memory.models.problems import Attempt, Solution
from memory.models.projects import Component, Project
from memory.models.records import Category, Kind, Priority, Record
from memory.models.rules import Rule, StoppedCall
from memory.models.sessions import Session
from memory.models.tags import Source, Tagged
from memory.models.teamwork import Claim, Handoff
from memory.models.usage import Delivery, Reason, Showing
