#!/bin/sh
# container.sh pivot|chroot ROOT JDK PLACE APP JPNS COMMAND...
# Run in new mount and PID namespaces. Builds a root with the host's libraries, the JDK on an
# overlay at PLACE, a copy of APP at /app and jpns at /jpns. Nothing of the host is writable in it.
# OWN_LIBC names a further folder of libraries that the JDK needs.
set -eu
how=$1 root=$2 jdk=$3 place=$4 app=$5 jpns=$6
shift 6

mount -t tmpfs -o mode=755 root "$root"
cd "$root"
mkdir -p proc dev old tmp layers/lower layers/upper layers/work ".$place"
chmod 1777 tmp
for folder in usr etc bin sbin lib lib64; do
    if [ -L "/$folder" ]; then
        cp -P "/$folder" .
    elif [ -d "/$folder" ]; then
        mkdir "$folder"
        mount --bind -o ro "/$folder" "$folder"
    fi
done
if [ -n "${OWN_LIBC:-}" ]; then
    mkdir -p ".$OWN_LIBC"
    mount --bind -o ro "$OWN_LIBC" ".$OWN_LIBC"
fi
touch jpns dev/null dev/urandom dev/random
mount --bind -o ro "$jpns" jpns
for device in null urandom random; do
    mount --bind "/dev/$device" "dev/$device"
done
mount --bind -o ro "$jdk" layers/lower
mount -t overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work jdk ".$place"
cp -R "$app" app
chmod -R a+rX app
mount -t proc proc proc

if [ "$how" = chroot ]; then
    exec chroot . "$@"
fi
pivot_root . old
umount -l /old
cd /
exec "$@"
