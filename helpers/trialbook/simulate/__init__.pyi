from .basketball import shots as shots
from .development import children as children
from .lab_files import exports as exports
from .lab_files import factorial_exports as factorial_exports
from .mixed import crossed as crossed
from .mixed import responses as responses
from .rotation import touch_rotation as touch_rotation
from .valley import uncanny as uncanny
