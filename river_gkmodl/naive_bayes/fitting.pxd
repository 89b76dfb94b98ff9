from river_gkmodl._data.row cimport Row
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.window.reservoir cimport Reservoir


cdef int anneal(Model model, Reservoir rows, Row scratch, int n_passes) except -1
cdef double loss_on(Model model, Reservoir rows, Row scratch, double since=*) except? -1
