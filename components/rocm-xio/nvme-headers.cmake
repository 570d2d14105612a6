# rocm-xio downloads two of Linux's headers unless make finds them in place.
# This takes them from the tarball of the distribution's linux-source package.
file(GLOB linux_tarball /usr/src/linux-source-*.tar.xz)
set(linux_headers ${PROJECT_SOURCE_DIR}/src/include/external/nvme)
file(MAKE_DIRECTORY ${linux_headers})
execute_process(
  COMMAND tar --extract --file=${linux_tarball} --directory=${linux_headers} --touch
          "--transform=s,.*/,linux-," --occurrence --wildcards --no-wildcards-match-slash
          */include/linux/nvme.h */include/uapi/linux/nvme_ioctl.h
  COMMAND_ERROR_IS_FATAL ANY)
