"""MATLAB, NumPy and HDF5 files."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers.columns import Part
from jaxfault.data.readers.isolated import in_another_process
from jaxfault.data.readers.limits import MAX_BYTES, refuse_packed, refuse_past
from jaxfault.data.readers.options import ReadOptions
from jaxfault.data.readers.trees import tree_parts


def read_matlab(path: Path, options: ReadOptions) -> list[Part]:
    return tree_parts(in_another_process(_read_mat, path.absolute()), options)


def _read_mat(path: Path) -> Any:
    from pymatreader import read_mat

    variables = read_mat(path)
    # Only v5 files have this entry. A v7.3 file's variables come in an order that varies by run.
    return variables if "__header__" in variables else _sorted(variables)


def _sorted(tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: _sorted(tree[key]) for key in sorted(tree)}
    return list(map(_sorted, tree)) if isinstance(tree, list) else tree


def read_numpy(path: Path, options: ReadOptions) -> list[Part]:
    with path.open("rb") as file:
        magic = file.read(6)
    if magic == np.lib.format.MAGIC_PREFIX:
        return tree_parts(np.load(path, mmap_mode="r", allow_pickle=False), options)
    if not zipfile.is_zipfile(path):
        raise InputError("it is not a whole NumPy file. Save the samples with numpy.save.")
    refuse_packed(MAX_BYTES, path)
    with np.load(path, allow_pickle=False) as archive:
        return tree_parts(dict(archive), options)


def read_hdf5(path: Path, options: ReadOptions) -> list[Part]:
    return tree_parts(in_another_process(_read_hdf5, path.absolute()), options)


def _read_hdf5(path: Path) -> dict[str, Any]:
    """Data sets and attributes by their dotted paths. Links to other files are not followed."""
    import h5py

    with h5py.File(path, "r") as file:
        nodes = {"": file}
        file.visititems(lambda name, node: nodes.update({name.replace("/", "."): node}))
        sets = {
            name: node
            for name, node in nodes.items()
            if isinstance(node, h5py.Dataset)
            and node.size
            and not (node.external or node.is_virtual)
        }
        refuse_past(MAX_BYTES, sum(each.nbytes for each in sets.values()), "bytes once unpacked")
        tree = {
            name: np.asarray(each[()], "S" if h5py.check_string_dtype(each.dtype) else None)
            for name, each in sets.items()
        }
        for name, node in nodes.items():
            for key, value in node.attrs.items():
                if np.size(value) == 1 and np.asarray(value).dtype.kind in "iuf":
                    tree.setdefault(f"{name}.{key}".lstrip("."), value)
        return tree
